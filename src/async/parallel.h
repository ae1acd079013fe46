/* A range of bytes that several tasks work through side by side, a chunk at a time. */
#pragma once

#include "async/task.h"

/* Starts zeroed but for the size. It is the first member of the work's own state. */
struct parallel {
	uint64_t size;
	uint64_t next;
	WAITS bool (*work)(struct parallel *parallel, struct error *err);
	unsigned running;
	struct error failure; /* the first; code 0 if there is none */
	struct waiters owner;
};

/* Waits until `tasks` calls of `work` have returned. Fails if one of them has. */
WAITS bool parallel_run(struct parallel *parallel,
			WAITS bool (*work)(struct parallel *parallel, struct error *err),
			unsigned tasks, struct error *err);

/* Hands out the next chunk, of at most `most` bytes. False at the end, and after a failure. */
bool parallel_next_chunk(struct parallel *parallel, uint64_t most, uint64_t *offset,
			 uint64_t *size);

/* How many threads such a range keeps busy on this machine. */
unsigned parallel_threads(uint64_t size, uint64_t chunk);
