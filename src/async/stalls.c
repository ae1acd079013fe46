#include "async/stalls.h"

#include "base/clock.h"
#include "base/entry.h"

#include <glib.h>

#define MILLISECOND 1000000

/* The CPU clock takes a system call, so most slices make do with a recent reading. */
static struct {
	int64_t began;
	int64_t cpu_time, cpu_read_at;
	int64_t longest;
} slices;

static int64_t cpu_nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

void slice_begin(void)
{
	entries_advance_time();
	slices.began = clock_nanoseconds();
	if (slices.began - slices.cpu_read_at > MILLISECOND) {
		slices.cpu_time = cpu_nanoseconds();
		slices.cpu_read_at = slices.began;
	}
}

void slice_end(void)
{
	int64_t elapsed = clock_nanoseconds() - slices.began;

	if (elapsed <= slices.longest)
		return;

	int64_t used = elapsed > MILLISECOND ? cpu_nanoseconds() - slices.cpu_time : elapsed;
	slices.longest = MAX(slices.longest, MIN(used, elapsed));
}

bool slice_is_spent(void)
{
	return clock_nanoseconds() - slices.began > MILLISECOND;
}

int64_t stalls_longest(void)
{
	return slices.longest;
}

void stalls_forget(void)
{
	slices.longest = 0;
}
