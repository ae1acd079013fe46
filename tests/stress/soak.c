/* The same work many times over, in a context for each client, with a flat footprint. */
#include "faults.h"
#include "files.h"
#include "footprint.h"

#include <stdio.h>
#include <stdlib.h>

/* In KiB. ThreadSanitizer's history of accesses grows without end. */
#define SERVER_ALLOWANCE (UNDER_TSAN ? UINT32_MAX : 2048)
#define WORKER_ALLOWANCE 2048
/* The pages of a worker's rings count as their lanes come into use. */
#define RING_ALLOWANCE 8192
#define CYCLES_IN_A_WRITE 16
#define CYCLES_FOR_A_PROGRAM 1000

static int *contexts;
static unsigned lap, share; /* of one client, in one lap */
static _Atomic unsigned *total_done;

static int context_of_client(unsigned number)
{
	return contexts[(number - 1) % options.clients];
}

static bool lap_goes_on(unsigned done)
{
	return !done || (done < share && has_time(lap + 1, LAPS));
}

static void soak(const char *what, void (*run_lap)(unsigned number))
{
	uint64_t clients = options.clients;
	struct footprint server = { "server", SERVER_ALLOWANCE, RING_ALLOWANCE * clients };
	struct footprint workers = { "workers", WORKER_ALLOWANCE * clients,
				     RING_ALLOWANCE * clients };

	contexts = g_new(int, options.clients);
	total_done = shared_with_clients(sizeof(*total_done));
	share = divide_up(options.count, (uint64_t)LAPS * options.clients);
	for (int i = 0; i < options.clients; i++)
		contexts[i] = context_make(text_of("soak-%d", i));
	for (lap = 0; lap < LAPS; lap++) {
		clients_run(1 + lap * options.clients, options.clients, run_lap);
		for (int i = 0; i < options.clients; i++) {
			ctl(contexts[i], "trim\n");
			footprint_sample(&workers, lap, worker_of(contexts[i]));
		}
		footprint_sample(&server, lap, options.server);
	}
	printf("%u %s, by %d at once\n", *total_done, what, options.clients);

	bool flat = footprint_is_flat(&server);
	if (!footprint_is_flat(&workers) || !flat)
		exit(EXIT_FAILURE);
}

static void lap_of_faults(unsigned number)
{
	for (unsigned done = 0; lap_goes_on(done); done++, ++*total_done)
		fault_and_recover(context_of_client(number));
}

void run_faults(void)
{
	soak("faults and recoveries", lap_of_faults);
}

/* Each cycle has a name that none had before. */
static const char *any_new_name(void)
{
	static const char *const folders[] = { "buffers", "buffers", "host", "shared" };
	static unsigned serial;

	return text_of("%s/%d-%u", ANY_OF(folders), getpid(), serial++);
}

static void cycle_by_files(int context, uint32_t value)
{
	const char *path = any_new_name();

	file_replace(context, path, &value, sizeof(value));
	must(lines_send(context, "programs/stress/kernels/gather",
			text_of("global=1 %s total\n", path)));
	must(unlinkat(context, path, 0));
}

/* Through ctl, or through a queue or a graph that is made and removed too. */
static void cycle_by_commands(int context, uint32_t value, unsigned count)
{
	static const char *const paths[] = { "ctl", "queues/cycle", "graphs/cycle" };
	g_autoptr(GString) lines = g_string_new(NULL);
	const char *path = ANY_OF(paths);

	for (; count; count--) {
		const char *name = any_new_name();

		g_string_append_printf(lines, "alloc %s %d\nfill %s u32:%u 4\n", name,
				       4 << below(15), name, value);
		g_string_append_printf(lines, "run stress/gather global=1 %s total\nfree %s\n",
				       name, name);
	}
	must(lines_send(context, path, lines->str));
	if (g_str_has_prefix(path, "graphs"))
		ctl(context, "replay cycle\n");
	must(unlinkat(context, path, 0));
}

static void cycle_program(int context, uint32_t value)
{
	program_make(context, "cycle");
	ctl(context, "run cycle/add global=1 total %u\n", value);
	must(unlinkat(context, "programs/cycle", AT_REMOVEDIR));
}

static void lap_of_cycles(unsigned number)
{
	int context = context_of_client(number);
	uint32_t total = 0;

	ctl(context, "alloc total 4\n");
	for (unsigned done = 0, count; lap_goes_on(done); done += count, *total_done += count) {
		uint32_t value = 1 + below(1000000);
		bool builds = done % CYCLES_FOR_A_PROGRAM == 0;

		count = !builds && one_in(8) ? MIN(share - done, CYCLES_IN_A_WRITE) : 1;
		if (builds)
			cycle_program(context, value);
		else if (count == 1)
			cycle_by_files(context, value);
		else
			cycle_by_commands(context, value, count);
		total += count * value;
	}
	require_value(context, "buffers/total", total);
}

void run_cycles(void)
{
	soak("cycles of create, launch and delete", lap_of_cycles);
}
