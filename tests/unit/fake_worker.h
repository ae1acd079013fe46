/* A worker in the test's own process, which runs a batch only when it is told to. */
#pragma once

#include "engine/scheduler.h"

struct fake_command {
	struct command head;
	unsigned number;
	bool is_refused;
};

struct worker {
	struct channel *channel;
	void (*run)(unsigned number);
	unsigned open_lanes;
	bool was_killed;
	bool failed[LANE_COUNT][LANE_SLOTS];
};

/* `run` is called for each command that is neither refused nor skipped. */
struct worker *fake_worker_create(void (*run)(unsigned number));
void fake_worker_destroy(struct worker *worker);

/* Runs the lane's oldest batch. Returns false if it has none. */
bool fake_worker_step(struct worker *worker, unsigned lane);
