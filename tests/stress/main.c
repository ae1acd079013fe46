/* One part of the stress tests, on one device of a mount that tools/stress has made for it. */
#include "client.h"

#include <stdio.h>
#include <stdlib.h>

/* Nothing was wrong but a stall, which may have been the machine's doing. */
#define EXIT_STALLED 3

struct options options = { .seed = 1, .count = 1000, .clients = 1 };

static const struct part {
	const char *name;
	void (*run)(void);
} parts[] = {
	{ "exercise", run_exercise }, { "crowd", run_crowd },	{ "storm", run_storm },
	{ "faults", run_faults },     { "cycles", run_cycles }, { "stalls", run_stalls },
};

static const GOptionEntry entries[] = {
	{ "seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Decides every choice", "N" },
	{ "count", 0, 0, G_OPTION_ARG_INT, &options.count, "How much to do, in all", "N" },
	{ "clients", 0, 0, G_OPTION_ARG_INT, &options.clients, "How many share that", "N" },
	{ "seconds", 0, 0, G_OPTION_ARG_INT, &options.seconds, "Stop short after so long", "N" },
	{ "server", 0, 0, G_OPTION_ARG_INT, &options.server, "Measured; killed if hung", "PID" },
	{ "image", 0, 0, G_OPTION_ARG_FILENAME, &options.image, "The kernels", "FILE" },
	{ "scratch", 0, 0, G_OPTION_ARG_FILENAME, &options.scratch, "For loads and saves", "DIR" },
	{ "tamper", 0, 0, G_OPTION_ARG_NONE, &options.tamper, "Spoil a byte in the exercise" },
	{ 0 },
};

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext) parser = g_option_context_new("PART DEVICE_DIRECTORY");

	g_option_context_add_main_entries(parser, entries, NULL);

	bool complete = g_option_context_parse(parser, &argc, &argv, NULL) && argc == 3 &&
			options.count > 0 && options.clients > 0 && options.server > 0 &&
			options.image && options.scratch;
	for (size_t i = 0; complete && i < G_N_ELEMENTS(parts); i++) {
		if (strcmp(argv[1], parts[i].name) != 0)
			continue;
		client_init(0);
		noise(0); /* made once, for all clients */
		must(chdir(argv[2]));
		parts[i].run();
		return parts[i].run == run_stalls || stalls_were_short() ? EXIT_SUCCESS
									 : EXIT_STALLED;
	}
	fputs(g_option_context_get_help(parser, TRUE, NULL), stderr);
	return EXIT_FAILURE;
}
