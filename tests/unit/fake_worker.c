/* These take the place of engine/worker.c, which the linker then leaves out. */
#include "fake_worker.h"

#include <sys/mman.h>

struct channel *worker_channel(const struct worker *worker)
{
	return worker->channel;
}

void worker_post(struct worker *worker, struct call call)
{
	g_assert_cmpuint(call.kind, ==, CALL_OPEN_LANE);
	g_assert_cmpuint(call.index, ==, worker->open_lanes++);
}

void worker_kill(struct worker *worker)
{
	worker->was_killed = true;
}

struct worker *fake_worker_create(void (*run)(unsigned number))
{
	struct worker *worker = g_new0(struct worker, 1);

	worker->run = run;
	worker->channel = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	g_assert_true(worker->channel != MAP_FAILED);
	return worker;
}

void fake_worker_destroy(struct worker *worker)
{
	munmap(worker->channel, sizeof(struct channel));
	g_free(worker);
}

bool fake_worker_step(struct worker *worker, unsigned lane)
{
	struct lane_ring *ring = &worker->channel->lanes[lane];
	uint32_t number = ring->completed;

	if (number == ring->submitted)
		return false;
	g_assert_cmpuint(lane, <, worker->open_lanes);
	g_assert_cmpuint(ring->submitted - number, <=, LANE_SLOTS);

	struct batch_slot *slot = &ring->slots[number % LANE_SLOTS];
	bool failed = slot->skip || (slot->follows &&
				     worker->failed[lane][(number - slot->follows) % LANE_SLOTS]);

	for (uint32_t offset = 0; offset < slot->size; offset += sizeof(struct fake_command)) {
		const struct fake_command *command = (void *)(slot->commands + offset);

		if (failed && !command->head.essential)
			continue;
		if (!command->is_refused) {
			worker->run(command->number);
			continue;
		}
		failed = true;
		slot->refused = offset;
		error_set(&slot->error, EINVAL, "refused");
	}
	worker->failed[lane][number % LANE_SLOTS] = failed;
	ring->completed++;
	return true;
}
