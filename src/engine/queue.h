/*
 * Ordering. Every command joins a queue, in a batch with its neighbours. A queue runs in order.
 * Queues run side by side, except that a command that writes a resource keeps its place among all
 * that use it. Adding a command never waits: the scheduler holds it back until its time has come.
 *
 * After a failure, a queue drops all its other commands but the essential ones.
 */
#pragma once

#include "async/waits.h"
#include "engine/batch.h"

/* The kinds differ in what becomes of the data that a dropped command would have written. */
enum queue_kind {
	QUEUE_INTERNAL, /* it is lost, since nobody is going to hear of the failure */
	QUEUE_AWAITED,	/* it stays as it was, since the writer of the commands is waiting */
	QUEUE_NAMED,	/* it stays as it was, and is held back until the failure is reported */
};

struct queue {
	enum queue_kind kind;
	char *title;		 /* of a named one */
	struct batch *last;	 /* until it is done */
	unsigned unfinished;	 /* batches */
	struct failure *failure; /* the first */
	GQueue observers;	 /* see queue_observe() */

	/* The scheduler's. */
	GQueue unsent;
	GList unsent_link, waiting_link;
};

struct queue *queue_create(enum queue_kind kind);
struct queue *queue_ref(struct queue *queue);
void queue_unref(struct queue *queue);
DEFINE_AUTO(queue, queue_unref)

/* Fails with the queue's failure, if it has one so far. */
bool queue_is_sound(const struct queue *queue, struct error *err);

/* The scheduler's engine is alive. `origin` is NULL for a command that cannot be refused. */
void queue_add(struct queue *queue, struct scheduler *scheduler, const struct command *command,
	       const struct use *uses, unsigned use_count, const struct origin *origin);

/* Tells the profile what the command just added is. `name` must last as long as the command. */
void queue_describe(struct queue *queue, enum activity_kind kind, const char *name, uint64_t bytes);

/*
 * For `wait` on this line. Holds what is added from now on until all that the other queues have so
 * far is done, and fails the queue if one of them fails.
 */
void queue_follow(struct queue *queue, struct queue *const *others, unsigned count, uint64_t line);

/* The same, for another queue that has failed already. */
void queue_follow_failure(struct queue *queue, const struct queue *other, struct failure *failure,
			  uint64_t line);

/*
 * Calls `settle` once, as soon as it is known whether all that the queue has so far succeeds, which
 * may be at once. After a failure, the observers that it concerns are called newest first, so that
 * they can undo what they stand for. `settle` must not add commands.
 */
void queue_observe(struct queue *queue, void (*settle)(void *data, bool succeeded), void *data);

/*
 * A turn keeps a place among the commands for work that a task does itself. It also comes after
 * `earlier`, which may be NULL. Returns a reference. Whoever adds one calls turn_await() and then,
 * whatever that says, turn_end().
 */
struct batch *queue_add_turn(struct queue *queue, struct scheduler *scheduler, struct use use,
			     struct batch *earlier);

/* Waits, cancellably, until all before it is done. Fails if it has been dropped. */
WAITS bool turn_await(struct batch *turn, struct error *err);

/* Takes over the reference, which may be NULL. With an `error`, the turn's queue fails. */
void turn_end(struct batch *turn, const struct error *error);

/* Waits, cancellably, for all that has been added so far. Fails if the queue has. */
WAITS bool queue_await(struct queue *queue, struct error *err);

/* The wait can be cancelled. Fails with its queue's failure if the batch did not run to its end. */
WAITS bool batch_await(struct batch *batch, struct error *err);

/* Waits, cancellably, until each is done, in whichever way. The list may be NULL. */
WAITS bool batches_await(const GPtrArray *batches, struct error *err);

/* Waits, cancellably, for the commands so far that would hold up this use. */
WAITS bool resource_await(struct use use, struct error *err);

/* For batch.c. */

/* Returns the failure of a line that waited for `other`, which had this one. */
struct failure *queue_failure_of_wait(const struct queue *other, struct failure *failure,
				      uint64_t line);

/* The batch is done. `refused` is as for batch_complete(). */
void queue_note_completion(struct queue *queue, const struct batch *batch, int64_t refused);
