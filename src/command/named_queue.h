/* The files of `queues/`. An entry owns each. */
#pragma once

#include "async/waits.h"
#include "context/context.h"

struct named_queue {
	struct context *context;
	struct queue *queue; /* after a failure, a new one takes its place */
	GQueue unreported;   /* the failures of earlier ones, the oldest first */
	bool was_reset;	     /* since the latest of them, so that removing it may forget them */
	struct lock lock;    /* held by a writer while it adds its lines */
	uint64_t titled_at;  /* when its entry got the name that the queue's title has */
	GList link;	     /* among all of the context */
	struct entry *entry; /* in `queues`, or once that is gone, in `removed_queues` */
};

struct entry *named_queue_create(struct context *context, mode_t permissions);

/* The queue that new work joins. */
struct queue *named_queue_current(struct named_queue *named);

/* Waits, cancellably, for what has been written so far. Reports a failure, once. */
WAITS bool named_queue_await(struct named_queue *named, struct error *err);

/* The same for all of a context's queues, removed ones too. It reports one queue's failure. */
WAITS bool named_queues_await(struct context *context, struct error *err);

/*
 * For `wait` on this line of a named queue: the same as the two above, but it is `queue` that waits
 * and fails. `named` is NULL for all.
 */
void named_queues_precede(struct context *context, struct named_queue *named, struct queue *queue,
			  uint64_t line);

/* After `reset`: failures so far are not kept for `wait` once their queue is removed. */
void named_queues_note_reset(struct context *context);
