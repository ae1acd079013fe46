/* A client that is never free of signals, and retries on EINTR, must do everything exactly once. */
#include "files.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define SIGNAL_MICROSECONDS 200
#define FIRST_ROUNDS (1U << 16)
/* Of a way's writes, so many are held up until a signal gets through. */
#define STALLS 2

static const struct way {
	const char *path;
	const char *line;    /* adds 1 to the counter's first value, or 4 bytes to its size */
	const char *holding; /* makes a write wait that otherwise would not */
	bool appends;
} ways[] = {
	{ "programs/stress/kernels/add", "global=1 counter 1\n", "" },
	{ "ctl", "run stress/add global=1 counter 1\n", "" },
	{ "queues/storm", "run stress/add global=1 counter 1\n", "trim\n" },
	{ "buffers/counter@u32", "1\n", "", true },
	{ "buffers/counter", "four", "", true },
};

static int context;
static volatile sig_atomic_t signals;
static unsigned interruptions, rounds = FIRST_ROUNDS;

static void count_signal(G_GNUC_UNUSED int number)
{
	signals++;
}

static void set_storm(suseconds_t interval)
{
	must(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, interval }, { 0, interval } }, NULL));
}

/* Returns whether the call is to be made again. */
static bool is_interrupted(ssize_t result)
{
	if (result >= 0)
		return false;
	must_fail(EINTR, result);
	interruptions++;
	return true;
}

static void write_patiently(int fd, const char *text)
{
	note("write %zu bytes: %.40s", strlen(text), text);
	for (size_t left = strlen(text); left;) {
		ssize_t written = write(fd, text, left);

		if (!is_interrupted(written)) {
			text += written;
			left -= written;
		}
	}
}

/* Writes `lines` at a time, and returns how many it has written: `count` or a few more. */
static unsigned add_all(const struct way *way, unsigned count, unsigned lines)
{
	int fd = file_open(context, way->path, O_WRONLY | O_CREAT | O_APPEND);
	int staller = file_open(context, "queues/stall", O_WRONLY | O_CREAT);
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned added = 0;

	for (unsigned i = 0; i < lines; i++)
		g_string_append(text, way->line);
	/* A comment in the middle makes a batch more than the kernel hands over at once. */
	for (gssize middle = (gssize)(lines / 2 * strlen(way->line));
	     lines > 1 && !way->appends && text->len < 3 * MIB / 2;)
		g_string_insert(text, middle, text_of("#%*s\n", 60000, ""));

	for (unsigned stalls = 0;; added += lines) {
		bool enough = added >= count || !has_time(way - ways + 1, G_N_ELEMENTS(ways));

		if (enough && stalls == STALLS)
			break;

		bool stalled = enough || (stalls < STALLS && below(count) < lines);
		unsigned before = interruptions;

		if (stalled)
			write_patiently(staller,
					text_of("run stress/stall global=1 counter %u\n", rounds));
		write_patiently(fd, text_of("%s%s", text->str, stalled ? way->holding : ""));
		if (stalled && interruptions == before)
			require(rounds *= 2, "no signal interrupts a write to %s", way->path);
		else
			stalls += stalled;
	}
	while (is_interrupted(fsync(fd)))
		continue;
	must(close(fd));
	must(close(staller));
	return added;
}

static unsigned weather(const struct way *way, unsigned lines)
{
	note("add through %s, %u at a time", way->path, lines);
	ctl(context, "alloc counter 8\nrun stress/stall global=1 counter 1\n");
	set_storm(SIGNAL_MICROSECONDS);

	unsigned added = add_all(way, options.count, lines);
	set_storm(0);

	g_autoptr(GString) counter = file_read(context, "buffers/counter", SIZE_MAX);
	size_t size = 8 + (way->appends ? 4 * added : 0);
	require(counter->len == size, "the counter has %zu bytes, not %zu", counter->len, size);
	require_value(context, "buffers/counter", way->appends ? 0 : added);
	return added;
}

void run_storm(void)
{
	unsigned added = 0;

	context = context_of_device();
	must(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		added += weather(&ways[i], 1);
		added += weather(&ways[i], divide_up(options.count, STALLS));
	}
	printf("%u additions, each made exactly once, under %d signals and with %u retries\n",
	       added, signals, interruptions);
}
