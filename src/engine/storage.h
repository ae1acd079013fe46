/* Memory that an engine can reach, and the commands that move bytes in it. */
#pragma once

#include "async/waits.h"
#include "engine/engine.h"

struct storage {
	struct resource resource;
	struct resource
		*order; /* what commands are ordered by: its own, unless it is part of more */
	struct engine *engine;
	struct place place;
	uint64_t address; /* 0 where memory has no addresses */
	uint64_t capacity;
	bool host_visible; /* the worker can move a file straight in or out */
	bool on_device;
	bool guarded; /* it owns MAX_GUARD_BYTES before its start, and at least as many after its
			 capacity */
	uint64_t exact_size; /* what was asked for, if `exact` was on; otherwise 0 */
	/* For storage from a pool; see struct block. */
	uint64_t margin, region_end;
	struct textures *textures; /* referenced; or NULL */

	/* See exports.h. */
	bool can_be_shared; /* with another worker, which may see its neighbours */
	bool is_exportable; /* to a client, which may not */
	bool was_pinned;
	unsigned pins; /* the clients that use the memory directly */
	uint64_t pinned_bytes;
	GArray *pieces;		/* or NULL */
	struct storage *shared; /* referenced: its mapping that another engine keeps; or NULL */
};

/* Part of a storage, from `offset` on. */
struct span {
	struct storage *storage;
	uint64_t offset;
};

/* Takes a reference to the engine, which `destroy` gives back. */
void storage_init(struct storage *storage, struct engine *engine,
		  void (*destroy)(struct resource *resource));

/* Takes memory from one of the engine's pools. `alignment` is 0 for the device's own. It is
 * an allocation of its own if `exact` is on, and otherwise guarded if `check` is. */
WAITS struct storage *storage_allocate(struct engine *engine, struct pool *pool, uint64_t size,
				       uint64_t alignment, struct error *err);

/* The same from the device's pool, exportable and never guarded. */
WAITS struct storage *storage_allocate_apart(struct engine *engine, uint64_t size,
					     uint64_t alignment, struct error *err);

/* Whether a kernel may get it as a buffer of this size, by the settings `exact` and `check`. */
bool storage_suits_settings(const struct storage *storage, uint64_t size);

/* For storage from a pool. Growing waits, copies nothing, and may change the address. */
bool storage_can_grow(const struct storage *storage);
WAITS bool storage_grow(struct storage *storage, uint64_t size, struct error *err);

/*
 * For storage from a pool that a kernel has run out of, towards higher or lower addresses: marks
 * all other storage on that side in its region as lost. `why` is as for struct resource. Returns
 * whether there was any.
 */
bool storage_lose_neighbours(const struct storage *storage, bool higher, const char *why);

/* Has the worker map a memory file, and pin it where it can. */
WAITS struct storage *storage_import(struct engine *engine, int fd, uint64_t size,
				     struct error *err);

/* Takes over the region in a worker's answer. */
struct storage *storage_adopt(struct engine *engine, const struct answer *answer, uint64_t size);

/* Has no memory, and stands for contents that are gone. `why` is as for struct resource. */
struct storage *storage_lost(struct engine *engine, const char *why);

/* The same memory, outside the order of commands: for whoever has a turn on it. */
struct storage *storage_alias(struct storage *storage);

struct storage *storage_ref(struct storage *storage);
void storage_unref(struct storage *storage);
DEFINE_AUTO(storage, storage_unref)

static inline bool storage_is_alive(const struct storage *storage)
{
	return storage && !storage->engine->end.code;
}

static inline struct use storage_use(const struct storage *storage, bool writes)
{
	return (struct use){ storage->order, writes };
}

static inline struct place span_place(struct span span)
{
	return (struct place){ span.storage->place.region,
			       span.storage->place.offset + span.offset };
}

/*
 * Waits, cancellably, for the commands so far that come before a read or a write, unless they are
 * sure to end soon. A transfer does this first, so as not to hold a stage while a kernel runs.
 */
WAITS bool storage_await_launches(struct storage *storage, bool writes, struct error *err);

/* The commands that storage_copy() and storage_fill() add. */
struct copy_command span_copy_command(struct span to, struct span from, uint64_t size);
struct fill_command span_fill_command(struct span to, uint64_t size, const void *pattern,
				      size_t pattern_size);

/* These add to `queue`. The storages belong to one engine, which is alive. */
struct batch *storage_add_turn(struct queue *queue, struct storage *storage, bool writes,
			       struct batch *earlier);
void storage_copy(struct queue *queue, struct span to, struct span from, uint64_t size);
void storage_fill(struct queue *queue, struct span to, uint64_t size, const void *pattern,
		  size_t pattern_size);

/* Happens even if the queue has failed, so that old data never shows. */
void storage_zero(struct queue *queue, struct span to, uint64_t size);
