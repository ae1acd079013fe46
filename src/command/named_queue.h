/* The files of `queues/`. An entry owns each. */
#pragma once

#include "context/context.h"

struct named_queue {
	struct context *context;
	struct queue *queue;	  /* after a failure, a new one takes its place */
	struct error *unreported; /* the first failure that nobody has waited for */
	struct lock lock;	  /* held by a writer while it adds its lines */
};

struct entry *named_queue_create(struct context *context, mode_t permissions);

/* The queue that new work joins. */
struct queue *named_queue_current(struct named_queue *named);

/* Waits, cancellably, for what has been written so far. Reports a failure, once. */
bool named_queue_await(struct named_queue *named, struct error *err);

/* The same for all of a context's queues, removed ones too. */
bool named_queues_await(struct context *context, struct error *err);

/* Holds what is added to `queue` from now on until all that they have so far is done. */
void named_queues_precede(struct context *context, struct queue *queue);
