/* The thread of one lane: it submits the batches of its ring, and reports each as it completes. */
#include "serve.h"

#include "base/units.h"

#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Some drivers count a transfer's bytes in 32 bits. */
#define LARGEST_PIECE GIB
/* Runtimes fill a pattern at a time, so a wider one is faster. */
#define WIDE_PATTERN 16

struct runner {
	struct channel *channel;
	struct lane_ring *ring;
	struct lane *lane;
	unsigned index;
	bool spins;
	uint32_t taken, completed;
	bool failed[LANE_SLOTS]; /* the batch was refused or skipped */
};

static bool run_copy(struct lane *lane, struct copy_command copy, struct error *err)
{
	for (uint64_t left = copy.size; left; left -= copy.size) {
		copy.size = MIN(left, LARGEST_PIECE);
		if (!backend.copy(lane, &copy, err))
			return false;
		copy.to.offset += copy.size;
		copy.from.offset += copy.size;
	}
	return true;
}

static bool run_fill(struct lane *lane, struct fill_command fill, struct error *err)
{
	uint32_t narrow = fill.pattern_size, wide = MAX(narrow, WIDE_PATTERN);

	for (uint32_t i = narrow; i < wide; i++)
		fill.pattern[i] = fill.pattern[i - narrow];
	for (uint64_t left = fill.size; left; left -= fill.size) {
		uint64_t misalignment = fill.to.offset % wide;
		bool widens = !misalignment && left >= wide;

		fill.pattern_size = widens ? wide : narrow;
		fill.size = widens ? MIN(left / wide * wide, LARGEST_PIECE)
				   : MIN(left, wide - misalignment);
		if (!backend.fill(lane, &fill, err))
			return false;
		fill.to.offset += fill.size;
	}
	return true;
}

static enum outcome run_command(struct lane *lane, const struct command *command, struct error *err)
{
	switch (command->kind) {
	case COMMAND_LAUNCH:
		return backend.launch(lane, (const struct launch_command *)command, err);
	case COMMAND_COPY:
		return run_copy(lane, *(const struct copy_command *)command, err) ? ACCEPTED
										  : FAULTED;
	case COMMAND_FILL:
		return run_fill(lane, *(const struct fill_command *)command, err) ? ACCEPTED
										  : FAULTED;
	default:
		error_set(err, EIO, "a kernel wrote over the worker's commands");
		return FAULTED;
	}
}

static void submit(struct runner *runner)
{
	uint32_t number = runner->taken++;
	struct batch_slot *slot = &runner->ring->slots[number % LANE_SLOTS];
	bool failed = slot->skip ||
		      (slot->follows && runner->failed[(number - slot->follows) % LANE_SLOTS]);
	struct error err;

	for (uint32_t offset = 0; offset < slot->size;) {
		const struct command *command = (const struct command *)(slot->commands + offset);
		enum outcome outcome = failed && !command->essential
					       ? ACCEPTED
					       : run_command(runner->lane, command, &err);

		if (outcome == FAULTED)
			serve_fault(&err);
		if (outcome == REFUSED) {
			failed = true;
			slot->refused = offset;
			slot->error = err;
		}
		offset += MAX(command->size, sizeof(*command));
	}
	runner->failed[number % LANE_SLOTS] = failed;
	if (!backend.mark(runner->lane, number % LANE_SLOTS, &err))
		serve_fault(&err);
}

/* Returns whether the oldest batch under way had completed. */
static bool report(struct runner *runner, bool block)
{
	struct error err;
	bool passed;

	if (!backend.passed(runner->lane, runner->completed % LANE_SLOTS, block, &passed, &err))
		serve_fault(&err);
	if (!passed)
		return false;
	fflush(stdout); /* what the kernels printed */
	atomic_store(&runner->ring->completed, ++runner->completed);
	if (atomic_load(&runner->channel->server_asleep) &&
	    atomic_exchange(&runner->channel->server_asleep, 0))
		eventfd_write(DOORBELL_FD, 1);
	return true;
}

static void sleep_until_submitted(struct runner *runner)
{
	atomic_store(&runner->ring->asleep, 1);
	syscall(SYS_futex, &runner->ring->submitted, FUTEX_WAIT, runner->taken, NULL, NULL, 0);
	atomic_store(&runner->ring->asleep, 0);
}

static void *run_lane(void *data)
{
	struct runner *runner = data;
	int64_t awake_until = 0;
	struct error err;

	runner->lane = backend.lane_create(runner->index, &err);
	if (!runner->lane)
		serve_fault(&err);
	for (;;) {
		bool has_new = atomic_load(&runner->ring->submitted) != runner->taken;
		bool under_way = runner->completed != runner->taken;
		bool awake = has_new || (runner->spins && g_get_monotonic_time() < awake_until);
		bool reported = under_way && report(runner, !awake);

		if (has_new)
			submit(runner);
		else if (!under_way && !awake)
			sleep_until_submitted(runner);
		if (has_new || reported)
			awake_until = g_get_monotonic_time() + SPIN_MICROSECONDS;
	}
	return NULL;
}

void lane_start(struct channel *channel, unsigned index, bool spins)
{
	struct runner *runner = g_new(struct runner, 1);

	*runner = (struct runner){
		.channel = channel, .ring = &channel->lanes[index], .index = index, .spins = spins
	};
	g_thread_unref(g_thread_new("lane", run_lane, runner));
}
