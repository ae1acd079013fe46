/*
 * Ordering. Every command joins a queue, in a batch with its neighbours. A queue runs in order.
 * Queues run side by side, except that a command that writes a resource keeps its place among all
 * that use it. Adding a command never waits: the scheduler holds it back until its turn.
 */
#pragma once

#include "base/auto.h"
#include "base/task.h"
#include "device/protocol.h"

struct scheduler;

/* Something that commands use, and keep alive. It is the first member of its owner. */
struct resource {
	unsigned references;
	void (*destroy)(struct resource *resource);
	struct batch *writer; /* the last, until it is done */
	GSList *readers;      /* unfinished batches since, the last of each queue */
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
	GQueue unsent;
	struct batch *last;  /* until it is done */
	unsigned unfinished; /* batches */
	struct error *error; /* the first failure, after which launches and the like are dropped */
	GList link;	     /* the scheduler's */
};

struct batch {
	struct queue *queue;
	struct scheduler *scheduler;
	GByteArray *commands;
	unsigned command_count;
	GArray *launches;     /* struct batch_launch; NULL if there are none */
	GPtrArray *resources; /* referenced */
	GPtrArray *after;     /* unfinished batches that come first; referenced */
	bool closed;	      /* it takes no more commands */
	bool done, failed;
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

/*
 * Adds a command of `size` bytes, which the caller fills in before it adds another or waits.
 * The head is set. `origin` is NULL for all but launches.
 */
void *queue_add(struct queue *queue, struct scheduler *scheduler, enum command_kind kind,
		size_t size, const struct use *uses, unsigned use_count,
		const struct origin *origin);

/* Waits, cancellably, for all that has been added so far. Fails if the queue has. */
bool queue_await(struct queue *queue, struct error *err);

struct batch *batch_ref(struct batch *batch);
void batch_unref(struct batch *batch);
DEFINE_AUTO(batch, batch_unref)

/* Waits, cancellably. Fails with its queue's error if the batch did not run to its end. */
bool batch_await(struct batch *batch, struct error *err);

/* For the scheduler: ends the batch, which has failed unless `cause` is NULL. */
void batch_complete(struct batch *batch, const struct error *cause);
