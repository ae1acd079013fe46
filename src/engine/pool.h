/*
 * The pooled allocator, for any kind of memory. Small blocks are slots in slabs of one size class;
 * a large block has a region to itself. Regions that fall empty wait in a bounded cache.
 * The pool never touches the memory, so a block comes with whatever it held before.
 */
#pragma once

#include "async/waits.h"
#include "model/settings.h"

#include <stdint.h>

struct region {
	uint64_t handle;
	uint64_t address; /* 0 where memory has no addresses */
	uint64_t size;
	bool host_visible;
	uint64_t margin;    /* further bytes that the source has added, and that no block gets */
	bool is_exportable; /* if it is set before the region is reserved, it asks for that */
};

struct pool_source {
	/* Other tasks may use the pool meanwhile. */
	WAITS bool (*reserve)(void *data, uint64_t size, struct region *region, struct error *err);
	void (*release)(void *data, const struct region *region);
	/* Optional. The contents stay, but the address may change. */
	WAITS bool (*grow)(void *data, struct region *region, uint64_t size, struct error *err);
	void *data;
	uint64_t alignment;   /* of every block */
	uint64_t granularity; /* of the regions' sizes; a multiple of the alignment */
};

struct pool_figures {
	uint64_t live;	   /* in blocks */
	uint64_t cached;   /* held, but in no block */
	uint64_t peak;	   /* the most that was ever live */
	uint64_t requests; /* that succeeded */
	uint64_t hits;	   /* those that did not reach the source */
};

struct block {
	struct slab *slab;
	uint64_t region; /* its handle */
	uint64_t offset;
	uint64_t address; /* 0 where memory has no addresses */
	uint64_t size;
	bool host_visible;
	/* The bytes straight after it that belong to no block, so that an overrun shows there. */
	uint64_t margin;
	uint64_t region_end; /* the offset at which the region ends, with its own margin */
	bool is_exportable;  /* its region is */
	bool is_alone;	     /* in its region */
};

/* A fitting margin for a block or a region of this size. */
uint64_t pool_margin(uint64_t size, uint64_t alignment);

/* `limits` is borrowed, and may change. */
struct pool *pool_create(struct pool_source source, const struct pool_limits *limits);

/* Whether small blocks from now on may share a slab. At first they may. */
void pool_allow_slabs(struct pool *pool, bool allowed);

/* Every block has been freed. */
void pool_destroy(struct pool *pool);

/* Waits if the source does. The cache is given back before it fails with ENOSPC. */
WAITS bool pool_allocate(struct pool *pool, uint64_t size, struct block *block, struct error *err);
/* Likewise, but in a new region of its own that can be exported. */
WAITS bool pool_allocate_apart(struct pool *pool, uint64_t size, struct block *block,
			       struct error *err);
void pool_free(struct pool *pool, const struct block *block);

/* As pool_allocate(), for a block that is a new region of this very size. It is not kept later. */
WAITS bool pool_allocate_exactly(struct pool *pool, uint64_t size, struct block *block,
				 struct error *err);

/* Frees a block that has a region to itself, and does not keep the region. */
void pool_discard(struct pool *pool, const struct block *block);

bool pool_can_grow(const struct pool *pool, const struct block *block);

/* As pool_allocate(), with no copy. One task at a time may grow a block. */
WAITS bool pool_grow(struct pool *pool, struct block *block, uint64_t size, struct error *err);

/* These give the cache back: all of it, or what is over the limit. */
void pool_trim(struct pool *pool);
void pool_apply_limits(struct pool *pool);

struct pool_figures pool_figures(const struct pool *pool);
