/* Memory that an engine can reach, and the commands that move bytes in it. */
#pragma once

#include "device/engine.h"

struct storage {
	struct resource resource;
	struct engine *engine;
	struct place place;
	uint64_t address; /* 0 where memory has no addresses */
	uint64_t capacity;
};

/* Part of a storage, from `offset` on. */
struct span {
	struct storage *storage;
	uint64_t offset;
};

/* Waits. Takes device memory from the pool. `alignment` is 0 for the device's own. */
struct storage *storage_allocate(struct engine *engine, uint64_t size, uint64_t alignment,
				 struct error *err);

struct storage *storage_ref(struct storage *storage);
void storage_unref(struct storage *storage);
DEFINE_AUTO(storage, storage_unref)

static inline struct place span_place(struct span span)
{
	return (struct place){ span.storage->place.region,
			       span.storage->place.offset + span.offset };
}

/*
 * Waits, cancellably, for the commands so far that come before a read or a write, if any launch is
 * under way. A transfer does this first, so as not to hold a stage for as long as a kernel runs.
 */
bool storage_await_launches(struct storage *storage, bool writes, struct error *err);

/* These add a command to `queue`. The storages belong to one engine, which is alive. */
void storage_copy(struct queue *queue, struct span to, struct span from, uint64_t size);
void storage_fill(struct queue *queue, struct span to, uint64_t size, const void *pattern,
		  size_t pattern_size);

/* Happens even if the queue has failed, so that old data never shows. */
void storage_zero(struct queue *queue, struct span to, uint64_t size);
