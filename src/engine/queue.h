/*
 * Ordering. Every command joins a queue, in a batch with its neighbours. A queue runs in order.
 * Queues run side by side, except that a command that writes a resource keeps its place among all
 * that use it. Adding a command never waits: the scheduler holds it back until its turn.
 */
#pragma once

#include "async/task.h"
#include "base/auto.h"
#include "engine/profile.h"
#include "model/protocol.h"

struct scheduler;

/* Something that commands use, and keep alive. It is the first member of its owner. */
struct resource {
	unsigned references;
	void (*destroy)(struct resource *resource);
	struct batch *writer; /* the last, until it is done */
	GSList *readers;      /* unfinished batches since, the last of each queue */
	bool can_spoil;
	bool spoiled; /* a command that would have written it was dropped */
};

struct use {
	struct resource *resource;
	bool writes;
};

/* Where a launch came from, to tell of it if it fails. */
struct origin {
	char *kernel; /* a GRefString */
	uint64_t line;
};

struct queue {
	char *title; /* of a named one */
	GQueue unsent;
	struct batch *last;  /* until it is done */
	unsigned unfinished; /* batches */
	struct error *error; /* the first failure, after which launches and the like are dropped */
	/* Its owner waits for each failure, and knows that what was dropped has changed nothing. */
	bool spoils_nothing;
	bool has_saved;	 /* a file, perhaps not yet */
	GByteArray *tap; /* if set, gets a copy of each command that is not essential */
	GList link;	 /* the scheduler's */
};

struct batch {
	struct queue *queue;
	struct scheduler *scheduler;
	GByteArray *commands;
	unsigned command_count;
	GArray *launches;	  /* struct batch_launch; NULL if there are none */
	GArray *uses;		  /* struct use; referenced */
	GArray *writes;		  /* that would spoil something if they were dropped; or NULL */
	GPtrArray *after;	  /* unfinished batches that come first; referenced */
	bool closed;		  /* it takes no more commands */
	bool alone;		  /* its one command is watched; see settings_watch_commands() */
	struct activity activity; /* of its last command; the scheduler finds the times */
	bool done, failed;
	bool doomed;	/* it would use what is spoiled */
	bool may_spoil; /* it has been sent, and may yet fail */
	enum { NOT_A_TURN, TURN_AWAITED, TURN_GRANTED, TURN_ABANDONED } turn;
	int lane; /* -1 until it is sent */
	uint32_t sequence;
	struct waiters waiters;
};

struct batch_launch {
	uint32_t offset; /* among the batch's commands */
	struct origin origin;
};

void resource_init(struct resource *resource, void (*destroy)(struct resource *resource));
void resource_ref(struct resource *resource);
void resource_unref(struct resource *resource);

/* Whether a use would have to wait. */
bool resource_is_busy(struct use use);

/* Waits, cancellably, for the commands so far that would hold up this use. */
bool resource_await(struct use use, struct error *err);

struct queue *queue_create(void);
struct queue *queue_ref(struct queue *queue);
void queue_unref(struct queue *queue);
DEFINE_AUTO(queue, queue_unref)

/* `origin` is NULL for commands that the driver cannot refuse. */
void queue_add(struct queue *queue, struct scheduler *scheduler, const struct command *command,
	       const struct use *uses, unsigned use_count, const struct origin *origin);

/* Tells the profile what the command just added is, if it is no launch. `name` is static. */
void queue_describe(struct queue *queue, enum activity_kind kind, const char *name, uint64_t bytes);

/* Holds what is added from now on until all that `other` has so far is done. */
void queue_follow(struct queue *queue, struct queue *other);

/*
 * A turn keeps a place among the commands for work that a task does itself. Returns a reference.
 * Whoever adds one calls turn_await() and then, whatever that says, turn_end().
 */
struct batch *queue_add_turn(struct queue *queue, struct scheduler *scheduler, struct use use);

/* Waits, cancellably, until all before it is done. Fails if it has been dropped. */
bool turn_await(struct batch *turn, struct error *err);

/* Takes over the reference, which may be NULL. With a `failure`, what the turn writes is spoiled.
 */
void turn_end(struct batch *turn, const struct error *failure);

/* Waits, cancellably, for all that has been added so far. Fails if the queue has. */
bool queue_await(struct queue *queue, struct error *err);

struct batch *batch_ref(struct batch *batch);
void batch_unref(struct batch *batch);
DEFINE_AUTO(batch, batch_unref)

/* Waits, cancellably. Fails with its queue's error if the batch did not run to its end. */
bool batch_await(struct batch *batch, struct error *err);

#define NOTHING_DROPPED UINT32_MAX

/*
 * For the scheduler: ends the batch, which has failed unless `cause` is NULL. Commands from the
 * offset `dropped` on did not run, and spoil what they would have written.
 */
void batch_complete(struct batch *batch, const struct error *cause, uint32_t dropped);
