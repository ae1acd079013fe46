/* Whoever runs commands, one after another. */
#pragma once

#include "context/context.h"

struct runner {
	struct context *context;
	struct queue *queue; /* owned; `reset` may replace it */
	bool asynchronous;   /* the queue is a named one, and nobody waits for it */
	uint64_t line;
	pid_t pid;
	bool has_added;		     /* something that can fail, in the write under way */
	unsigned depth;		     /* of replays */
	struct recording *recording; /* that is being made, or NULL */
};

/* Splits a line in place and runs it. Waits if it has to; work for the device is only added. */
bool runner_run_line(struct runner *runner, char *line, struct error *err);

/* Waits until no more than so many batches of the queue are unfinished. */
bool runner_await_backlog(struct runner *runner, unsigned batches, struct error *err);

/* After each line: waits if `sync` is on or the queue is full. Fails if the queue has. */
bool runner_keep_pace(struct runner *runner, struct error *err);
