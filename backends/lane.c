/* The thread of one lane: it submits the batches of its ring, and reports each as it completes. */
#include "serve.h"

#include "base/clock.h"
#include "commands.h"
#include "replays.h"
#include "verify.h"

#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A GPU is asked about a long batch at intervals of this share of the time that it has taken. */
#define PATIENCE 256
#define SHORTEST_NAP_MICROSECONDS 40
#define CPU_NAP_MICROSECONDS 200
#define LONGEST_NAP_MICROSECONDS 5000

#define SPARE_MARK LANE_SLOTS

/* As many as a usual launch has. */
#define PREFETCHED_LINES 4
#define CACHE_LINE 64

struct lane_thread {
	struct channel *channel;
	struct lane_ring *ring;
	struct lane *lane;
	unsigned index;
	bool spins;
	uint32_t taken, completed;
	bool failed[LANE_SLOTS]; /* the batch was refused or skipped */
};

static _Thread_local struct lane_thread *own_thread;

static enum outcome run_command(struct lane_thread *thread, struct batch_slot *slot,
				struct command *command, struct error *err)
{
	if (command->kind == COMMAND_VERIFY)
		return verify_guards(thread->lane, thread->index, (struct verify_command *)command,
				     err);
	if (command->kind == COMMAND_REPLAY)
		return replay_run(thread->lane, thread->index, (struct replay_command *)command,
				  &slot->loop, err);
	return command_submit(thread->lane, command, 0, err);
}

static void submit(struct lane_thread *thread)
{
	uint32_t number = thread->taken++;
	struct batch_slot *slot = &thread->ring->slots[number % LANE_SLOTS];

	/* Each line comes from another core, and so they come side by side. */
	for (int line = 0; line < PREFETCHED_LINES; line++)
		__builtin_prefetch(slot->commands + (size_t)line * CACHE_LINE);

	bool failed = slot->skip ||
		      (slot->follows && thread->failed[(number - slot->follows) % LANE_SLOTS]);
	struct error err;

	if (slot->timed) {
		slot->submitted_at = clock_nanoseconds();
		if (!backend.start_stopwatch(thread->lane, number % LANE_SLOTS, &err))
			serve_fault(&err);
	}
	for (uint32_t offset = 0; offset < slot->size;) {
		struct command *command = (struct command *)(slot->commands + offset);
		enum outcome outcome = failed && !command->essential
					       ? ACCEPTED
					       : run_command(thread, slot, command, &err);

		if (outcome == FAULTED)
			serve_fault(&err);
		if (outcome == REFUSED) {
			failed = true;
			slot->refused = offset;
			slot->error = err;
		}
		offset += MAX(command->size, sizeof(*command));
	}
	thread->failed[number % LANE_SLOTS] = failed;
	if (!backend.mark(thread->lane, number % LANE_SLOTS, &err))
		serve_fault(&err);
}

/* Returns whether the oldest batch under way had completed. */
static bool report(struct lane_thread *thread, bool block)
{
	unsigned mark = thread->completed % LANE_SLOTS;
	struct batch_slot *slot = &thread->ring->slots[mark];
	struct error err;
	bool passed;

	trace_is_polling = !block;
	if (!backend.passed(thread->lane, mark, block, &passed, &err))
		serve_fault(&err);
	trace_is_polling = false;
	if (!passed)
		return false;
	if (slot->timed) {
		slot->finished_at = clock_nanoseconds();
		if (!backend.read_stopwatch(thread->lane, mark, &slot->device_time, &err))
			serve_fault(&err);
	}
	fflush(stdout); /* what the kernels printed */
	atomic_store(&thread->ring->completed, ++thread->completed);
	if (atomic_load(&thread->channel->server_asleep) &&
	    atomic_exchange(&thread->channel->server_asleep, 0))
		eventfd_write(DOORBELL_FD, 1);
	return true;
}

void lane_report_earlier(void)
{
	while (own_thread->completed + 1 != own_thread->taken)
		if (!report(own_thread, false))
			g_usleep(CPU_NAP_MICROSECONDS);
}

/* `timeout` may be NULL. */
static void sleep_until_submitted(struct lane_thread *thread, const struct timespec *timeout)
{
	atomic_store(&thread->ring->asleep, 1);
	syscall(SYS_futex, &thread->ring->submitted, FUTEX_WAIT, thread->taken, timeout, NULL, 0);
	atomic_store(&thread->ring->asleep, 0);
}

/* A GPU's own wait would either burn a core or wake late, so the lane naps and asks again. */
static int64_t nap_after(const struct lane_thread *thread, int64_t quiet)
{
	int64_t nap = MIN(quiet / PATIENCE, LONGEST_NAP_MICROSECONDS);

	return thread->spins ? nap : MAX(nap, CPU_NAP_MICROSECONDS);
}

bool lane_await_idle(struct error *err)
{
	struct lane_thread *thread = own_thread;
	int64_t start = g_get_monotonic_time();
	bool passed = false;

	if (!backend.mark(thread->lane, SPARE_MARK, err))
		return false;
	for (;;) {
		while (thread->completed + 1 != thread->taken && report(thread, false))
			continue;

		bool is_oldest = thread->completed + 1 == thread->taken;
		trace_is_polling = thread->spins;
		if (is_oldest &&
		    !backend.passed(thread->lane, SPARE_MARK, !thread->spins, &passed, err))
			return false;
		trace_is_polling = false;
		if (passed)
			return true;

		int64_t nap = nap_after(thread, g_get_monotonic_time() - start);
		if (nap >= SHORTEST_NAP_MICROSECONDS)
			g_usleep(nap);
	}
}

static void pass_time(struct lane_thread *thread, int64_t quiet)
{
	int64_t nap = nap_after(thread, quiet);

	if (thread->completed == thread->taken && (!thread->spins || quiet >= SPIN_MICROSECONDS))
		sleep_until_submitted(thread, NULL);
	else if (nap >= SHORTEST_NAP_MICROSECONDS)
		sleep_until_submitted(thread, &(struct timespec){ .tv_nsec = nap * 1000 });
}

static void *run_lane(void *data)
{
	struct lane_thread *thread = own_thread = data;
	int64_t last_event = 0;
	struct error err;

	prctl(PR_SET_TIMERSLACK, 1000);
	thread->lane = backend.lane_create(thread->index, &err);
	if (!thread->lane)
		serve_fault(&err);
	for (;;) {
		bool has_new = atomic_load(&thread->ring->submitted) != thread->taken;
		/* A CPU runtime may run later kernels in a thread that waits, and those may not
		 * end. */
		bool blocks = !has_new && !thread->spins && thread->completed + 1 == thread->taken;
		bool reported = thread->completed != thread->taken && report(thread, blocks);

		if (has_new)
			submit(thread);
		if (has_new || reported)
			last_event = g_get_monotonic_time();
		else
			pass_time(thread, g_get_monotonic_time() - last_event);
	}
	return NULL;
}

void lane_start(struct channel *channel, unsigned index, bool spins)
{
	struct lane_thread *thread = g_new(struct lane_thread, 1);

	*thread = (struct lane_thread){
		.channel = channel, .ring = &channel->lanes[index], .index = index, .spins = spins
	};
	g_thread_unref(g_thread_new("lane", run_lane, thread));
}
