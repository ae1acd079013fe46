/* Host memory, for the pool: each region is a memory file of its own, mapped in the server. */
#pragma once

#include "async/waits.h"
#include "engine/storage.h"
#include "memory/space.h"

struct mapping {
	struct memory_space *space;
	int fd;
	uint8_t *memory;    /* with room for the whole region */
	uint64_t file_size; /* which never falls once the file has been exposed */
	uint64_t dirty;	    /* how far the buffer may reach; the server leaves the rest zero */
	bool exposed;
	struct lock cutting;	/* held while the pages past `dirty` are freed for exposing */
	struct storage *import; /* kept pinned while the region waits in the pool */
};

struct pool_source mapping_source(struct memory_space *space);

static inline struct mapping *block_mapping(const struct block *block)
{
	return (struct mapping *)(uintptr_t)block->region; // NOLINT(performance-no-int-to-ptr)
}

/* Makes the file at least this long, within its region. */
WAITS bool mapping_extend(struct mapping *mapping, uint64_t size, struct error *err);

/* These zero a range, or all from `start` on. Unless `pinned`, the pages are freed. */
WAITS void mapping_clear_range(struct mapping *mapping, uint64_t start, uint64_t end, bool pinned);
WAITS void mapping_clear(struct mapping *mapping, uint64_t start, bool pinned);

/* Cuts the file to what is dirty and seals it: nobody can tell who maps it from now on. */
WAITS bool mapping_expose(struct mapping *mapping, struct error *err);
