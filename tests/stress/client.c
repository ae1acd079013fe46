#include "client.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define TRAIL_STEPS 40
#define STEP_LENGTH 200
#define HANG_SECONDS 90
#define TEXT_COUNT 16
#define ANY_CLIENT (-1)

static struct {
	unsigned number;
	int64_t start; /* of the first */
	GRand *choices;
	char trail[TRAIL_STEPS][STEP_LENGTH];
	_Atomic uint64_t steps;
	atomic_bool waits_for_another; /* which watches itself */
} client;

void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(client.trail[client.steps++ % TRAIL_STEPS], STEP_LENGTH, format, arguments);
	va_end(arguments);
}

void give_up(const char *format, ...)
{
	GString *report = g_string_new(NULL);
	va_list arguments;

	for (uint64_t i = client.steps - MIN(client.steps, TRAIL_STEPS); i < client.steps; i++)
		g_string_append_printf(report, "%8" PRIu64 " %s\n", i,
				       g_strchomp(client.trail[i % TRAIL_STEPS]));
	g_string_append_printf(report, "seed %d, client %u: ", options.seed, client.number);
	va_start(arguments, format);
	g_string_append_vprintf(report, format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s\n", report->str);
	_exit(EXIT_FAILURE);
}

ssize_t succeeded(ssize_t result, const char *call)
{
	require(result >= 0, "%s: %s", call, g_strerror(errno));
	return result;
}

void failed_with(int code, ssize_t result, const char *call)
{
	require(result < 0 && errno == code, "%s: expected \"%s\", not \"%s\"", call,
		g_strerror(code), g_strerror(result < 0 ? errno : 0));
}

/* A request that the server has read keeps its caller until the server answers or dies. */
static void *watch_for_hang(G_GNUC_UNUSED void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int quiet = 0; quiet < HANG_SECONDS; quiet++) {
		uint64_t seen = client.steps;

		g_usleep(G_USEC_PER_SEC);
		if (client.waits_for_another || seen != client.steps)
			quiet = -1;
	}
	fprintf(stderr, "client %u has hung, and kills the server\n", client.number);
	kill(options.server, SIGKILL);
	give_up("no progress for %d seconds", HANG_SECONDS);
}

void client_init(unsigned number)
{
	pthread_t watcher;

	client.number = number;
	client.start = number ? client.start : g_get_monotonic_time();
	client.steps = 0;
	client.choices = g_rand_new_with_seed_array((guint32[]){ options.seed, number }, 2);
	require(!pthread_create(&watcher, NULL, watch_for_hang, NULL), "cannot start a thread");
}

pid_t client_start(unsigned number, void (*run)(unsigned number))
{
	pid_t child = (pid_t)must(fork());

	if (child)
		return child;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	client_init(number);
	run(number);
	_exit(EXIT_SUCCESS);
}

void client_await(pid_t child, int killed_by)
{
	int status;

	note("wait for process %d", child);
	client.waits_for_another = !killed_by;
	child = (pid_t)must(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)));
	note("process %d has ended", child);
	client.waits_for_another = false;
	if (status == killed_by)
		return;
	client.steps = 0; /* its own steps tell more */
	give_up("process %d ended with wait status %#x", child, status);
}

void clients_run(unsigned first, unsigned count, void (*run)(unsigned number))
{
	for (unsigned i = 0; i < count; i++)
		client_start(first + i, run);
	for (unsigned i = 0; i < count; i++)
		client_await(ANY_CLIENT, 0);
}

bool has_time(unsigned done, unsigned total)
{
	return !options.seconds || g_get_monotonic_time() - client.start <
					   (int64_t)options.seconds * G_USEC_PER_SEC * done / total;
}

void *shared_with_clients(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap: %s", g_strerror(errno));
	return memory;
}

uint64_t below(uint64_t limit)
{
	return limit ? g_rand_int(client.choices) % limit : 0;
}

const uint8_t *noise(size_t size)
{
	static uint32_t words[NOISE_SIZE / sizeof(uint32_t)];
	static bool made;

	if (!made) {
		g_autoptr(GRand) source = g_rand_new_with_seed(options.seed);

		for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
			words[i] = g_rand_int(source);
		made = true;
	}
	return (uint8_t *)words + below(NOISE_SIZE - size + 1);
}

const char *text_of(const char *format, ...)
{
	static char *texts[TEXT_COUNT];
	static unsigned turn;
	char **text = &texts[turn++ % TEXT_COUNT];
	va_list arguments;

	g_free(*text);
	va_start(arguments, format);
	*text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return *text;
}
