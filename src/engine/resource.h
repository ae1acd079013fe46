/* Something that commands use, and keep alive: memory, a loaded program or a graph. */
#pragma once

#include "engine/failure.h"

struct queue;

/* A reason for `lost`. */
#define WRITE_FAILED "a command that would have written them failed or was dropped"

/* It is the first member of its owner. */
struct resource {
	unsigned references;
	unsigned use_count; /* how many of the references are those of batches */
	void (*destroy)(struct resource *resource);

	struct batch *writer; /* the last one, until it is done */
	GQueue readers;	      /* the unfinished batches since then, the newest first */
	uint64_t write_count;

	/* Whether it holds a user's data, which must not pass for a result that never came. */
	bool holds_data;
	const char *lost; /* why the data is gone, as a static clause; or NULL */
	/*
	 * The failures of named queues that dropped a write to it. The data is still what it was,
	 * but it is held back until each of them has been reported.
	 */
	GSList *held_back_by;
	/* The named queue whose write to it was first sent, which is only compared; and others. */
	const struct queue *first_writer;
	bool has_more_writers;
};

struct use {
	struct resource *resource;
	bool writes;
};

void resource_init(struct resource *resource, void (*destroy)(struct resource *resource));
void resource_ref(struct resource *resource);
void resource_unref(struct resource *resource);

/* Whether a use would have to wait. */
bool resource_is_busy(struct use use);

void resource_hold_back(struct resource *resource, struct failure *failure);

/* Returns a failure that held it back at that time, by failure_clock(); or NULL. */
const struct failure *resource_held_back(const struct resource *resource, uint64_t time);

/* Whether it is neither lost nor held back. */
static inline bool resource_is_usable(const struct resource *resource)
{
	return !resource->lost &&
	       (!resource->held_back_by || !resource_held_back(resource, failure_clock()));
}

/* Whether any named queue but this one has begun to write its data. */
static inline bool resource_has_other_writer(const struct resource *resource,
					     const struct queue *queue)
{
	return resource->has_more_writers ||
	       (resource->first_writer && resource->first_writer != queue);
}

/* Makes it as lost, and as held back, as `other`; or with NULL, neither. */
void resource_copy_failures(struct resource *resource, const struct resource *other);
