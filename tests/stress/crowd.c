/* Many clients exercise the same few contexts, while others misbehave in them and beside them. */
#include "faults.h"
#include "model.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#define SHARED_CONTEXTS 3
#define LARGEST_BUFFER (2 * MIB + 1)
#define LONGEST_LIFE_MICROSECONDS 30000
#define LEAST_MISCHIEF 4

static int contexts[SHARED_CONTEXTS];

static struct tally {
	atomic_uint arrived, working; /* of the clients that check their results */
	atomic_uint faults, kills, abandoned;
	atomic_bool victim_is_writing;
} * tally;

static void await_crowd(void)
{
	while (tally->arrived < (unsigned)options.clients) {
		note("wait for the others");
		g_usleep(10000);
	}
}

static void work(unsigned number)
{
	unsigned first = below(SHARED_CONTEXTS);

	model_init(number, (int[]){ contexts[first], contexts[(first + 1) % SHARED_CONTEXTS] },
		   LARGEST_BUFFER);
	tally->arrived++;
	await_crowd();
	model_exercise();
	/* However quick the device, the crowd is there for some mischief of each kind. */
	while (MIN(tally->faults, MIN(tally->kills, tally->abandoned)) < LEAST_MISCHIEF) {
		model_step();
		g_usleep(100000);
	}
	model_finish();
	tally->working--;
}

/* It may leave a kernel running, for `owner` to end. */
static void crash_own_context(unsigned number)
{
	int context = context_make(text_of("crasher-%u", number));

	for (unsigned count = 1 + below(3); count; count--, tally->faults++)
		fault_and_recover(context);
	if (one_in(2))
		start_endless(context);
}

static void keep_crashing(unsigned number)
{
	for (await_crowd(); tally->working; number++) {
		client_await(client_start(number, crash_own_context), 0);
		note("wait until contexts/crasher-%u has gone with its owner", number);
		while (!access(text_of("contexts/crasher-%u", number), F_OK))
			g_usleep(1000);
	}
}

/* Each write of commands ends in half a line, which would spoil the canary if it ran as it is. */
static void write_until_killed(unsigned number)
{
	static const struct {
		const char *path, *piece;
	} targets[] = {
		{ "buffers/victim", "bytes" },
		{ "host/victim", "bytes" },
		{ "buffers/victim@u8", "1 2 3\n" },
		{ "ctl", " 0\nrun stress/stall global=1 busy 2000\nfill canary u8:1" },
		{ "queues/victim", " 0\ncopy busy busy+1 4000\nwait victim\nfill canary u8:1" },
	};
	unsigned target = below(G_N_ELEMENTS(targets));
	bool commands = strstr(targets[target].piece, "canary");
	int fd = file_open(contexts[number % SHARED_CONTEXTS], targets[target].path,
			   O_WRONLY | O_CREAT | O_TRUNC);
	g_autoptr(GString) text = g_string_new(NULL);

	while (text->len < (commands ? 2 * KIB : 3 * MIB / 2))
		g_string_append(text, targets[target].piece);
	if (commands)
		must(lines_write(fd, "fill canary u8:1"));
	tally->victim_is_writing = true;
	for (unsigned count = 0;; count++) {
		if (count == 8 && !commands)
			pause();
		file_write(fd, text->str, text->len);
		if (commands)
			must(fsync(fd));
	}
}

static void keep_killing(unsigned number)
{
	for (unsigned i = 0; i < SHARED_CONTEXTS; i++)
		ctl(contexts[i], "alloc canary 4\nalloc busy 4K\n");
	for (await_crowd(); tally->working; number++, tally->kills++) {
		tally->victim_is_writing = false;

		pid_t victim = client_start(number, write_until_killed);
		while (!tally->victim_is_writing)
			g_usleep(1000);
		g_usleep(below(LONGEST_LIFE_MICROSECONDS));
		must(kill(victim, SIGKILL));
		client_await(victim, SIGKILL);
		require_value(contexts[number % SHARED_CONTEXTS], "buffers/canary", 0);
	}
}

/* Leaves snapshots, read-ahead, polls, queued work and errors behind. */
static void abandon_file(int context)
{
	static const char *const paths[] = {
		"status",
		"memory",
		"log",
		"buffers",
		"ctl",
		"buffers/large",
		"buffers/large@u32",
		"programs/stress/kernels/mix",
	};
	static char start[256 * KIB];
	bool writes = one_in(4);
	const char *path = writes ? "queues/abandoned" : ANY_OF(paths);

	note("abandon %s", path);

	int fd = file_open(context, path, writes ? O_RDWR | O_CREAT : O_RDONLY);
	if (writes) {
		must(lines_write(fd, "fill large u8:7\n"));
		must(poll(&(struct pollfd){ fd, POLLIN }, 1, 1));
		must_fail(ENOENT, lines_write(fd, "free nothing\n"));
		must(unlinkat(context, path, 0));
	} else if (strcmp(path, "buffers") != 0 && one_in(2)) {
		must(read(fd, start, one_in(2) ? 1 : sizeof(start)));
	}
	must(close(fd));
}

static void keep_abandoning(G_GNUC_UNUSED unsigned number)
{
	for (unsigned i = 0; i < SHARED_CONTEXTS; i++)
		ctl(contexts[i], "alloc large 4M\nfill large u8:7\n");
	for (await_crowd(); tally->working; tally->abandoned++)
		abandon_file(ANY_OF(contexts));
}

static void (*const nuisances[])(unsigned) = { keep_crashing, keep_crashing, keep_killing,
					       keep_abandoning };

static void play_role(unsigned number)
{
	unsigned nuisance = number - options.clients;

	/* Their own children get numbers far from everyone's. */
	if (number > (unsigned)options.clients)
		nuisances[nuisance - 1](nuisance * 1000000);
	else
		work(number);
}

void run_crowd(void)
{
	contexts[0] = context_of_device();
	for (unsigned i = 1; i < SHARED_CONTEXTS; i++)
		contexts[i] = context_make(text_of("crowd-%u", i));
	tally = shared_with_clients(sizeof(*tally));
	tally->working = options.clients;
	model_totals_init();
	clients_run(1, options.clients + G_N_ELEMENTS(nuisances), play_role);
	model_totals_print();
	printf("meanwhile %u faults, %u writers killed, %u files abandoned\n", tally->faults,
	       tally->kills, tally->abandoned);
}
