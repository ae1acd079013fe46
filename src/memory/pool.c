#include "memory/pool.h"

#include "base/units.h"

#define SMALLEST_SLAB MIB
#define LARGE_UNIT (64 * KIB)
/* The cache is searched from end to end. */
#define MAX_CACHED_REGIONS 1024
/* The powers of two and the midpoints between them. */
#define CLASS_COUNT 128

struct slab {
	struct region region;
	GQueue *shelf; /* of its class; NULL for a large block */
	GList link;    /* on the shelf while it has room */
	uint64_t block_size;
	uint32_t capacity, used;
	uint32_t freed_count;
	uint32_t freed[]; /* slots to reuse; the others from `used` on are untouched */
};

struct pool {
	struct pool_source source;
	const struct pool_limits *limits;
	uint64_t alignment;
	GQueue shelves[CLASS_COUNT];
	GArray *cache; /* struct region, oldest first */
	uint64_t cache_bytes, held_bytes;
	struct pool_figures figures;
};

struct pool *pool_create(struct pool_source source, const struct pool_limits *limits,
			 uint64_t alignment)
{
	struct pool *pool = g_new0(struct pool, 1);

	pool->source = source;
	pool->limits = limits;
	pool->alignment = MAX(alignment, 2);
	pool->cache = g_array_new(FALSE, FALSE, sizeof(struct region));
	return pool;
}

void pool_destroy(struct pool *pool)
{
	pool_trim(pool);
	g_array_unref(pool->cache);
	g_free(pool);
}

static struct region uncache(struct pool *pool, unsigned index)
{
	struct region region = g_array_index(pool->cache, struct region, index);

	g_array_remove_index(pool->cache, index);
	pool->cache_bytes -= region.size;
	return region;
}

static void release(struct pool *pool, struct region region)
{
	pool->held_bytes -= region.size;
	pool->source.release(pool->source.data, &region);
}

void pool_trim(struct pool *pool)
{
	while (pool->cache->len)
		release(pool, uncache(pool, pool->cache->len - 1));
}

void pool_apply_limits(struct pool *pool)
{
	while (pool->cache_bytes > pool->limits->size || pool->cache->len > MAX_CACHED_REGIONS)
		release(pool, uncache(pool, 0));
}

/* Takes the best fit that wastes at most an eighth, and the newest of those. */
static bool take_cached(struct pool *pool, uint64_t size, struct region *region)
{
	uint64_t best_size = size + size / 8 + 1;
	int best = -1;

	for (int i = (int)pool->cache->len - 1; i >= 0 && best_size != size; i--) {
		uint64_t candidate = g_array_index(pool->cache, struct region, i).size;

		if (candidate >= size && candidate < best_size) {
			best = i;
			best_size = candidate;
		}
	}
	if (best >= 0)
		*region = uncache(pool, best);
	return best >= 0;
}

static bool reserve(struct pool *pool, uint64_t size, struct region *region, struct error *err)
{
	while (!pool->source.reserve(pool->source.data, size, region, err)) {
		if (err->code != ENOSPC || !pool->cache->len)
			return false;
		pool_trim(pool);
	}
	pool->held_bytes += region->size;
	return true;
}

static struct slab *slab_create(struct region region, GQueue *shelf, uint64_t block_size)
{
	uint32_t capacity = region.size / block_size;
	struct slab *slab = g_malloc(sizeof(*slab) + capacity * sizeof(*slab->freed));

	*slab = (struct slab){ .region = region,
			       .shelf = shelf,
			       .link.data = slab,
			       .block_size = block_size,
			       .capacity = capacity };
	if (shelf)
		g_queue_push_head_link(shelf, &slab->link);
	return slab;
}

static void take_block(struct pool *pool, struct slab *slab, bool hit, struct block *block)
{
	uint32_t slot = slab->freed_count ? slab->freed[--slab->freed_count] : slab->used;
	uint64_t offset = slot * slab->block_size;

	if (++slab->used == slab->capacity && slab->shelf)
		g_queue_unlink(slab->shelf, &slab->link);
	*block = (struct block){ slab, slab->region.handle, offset,
				 slab->region.address ? slab->region.address + offset : 0,
				 slab->block_size };
	pool->figures.live += block->size;
	pool->figures.peak = MAX(pool->figures.peak, pool->figures.live);
	pool->figures.requests++;
	pool->figures.hits += hit;
}

/* Rounds `*size` up to its class, and returns the number of that. */
static unsigned size_class(const struct pool *pool, uint64_t *size)
{
	uint64_t aligned = round_up(MAX(*size, 1), pool->alignment);
	unsigned bits = MAX(g_bit_storage(aligned), 2) - 1;
	uint64_t step = UINT64_C(1) << (bits - 1);

	*size = round_up(aligned, step);
	return 2 * bits + *size / step - 2;
}

static bool allocate_small(struct pool *pool, uint64_t size, struct block *block, struct error *err)
{
	GQueue *shelf = &pool->shelves[size_class(pool, &size)];
	uint64_t slab_size = MAX(SMALLEST_SLAB, size * pool->limits->slab_capacity);
	struct region region;

	if (shelf->head) {
		take_block(pool, shelf->head->data, true, block);
		return true;
	}

	bool hit = take_cached(pool, slab_size, &region);
	if (hit || reserve(pool, slab_size, &region, err) ||
	    (err->code == ENOSPC && reserve(pool, size, &region, err))) {
		take_block(pool, slab_create(region, shelf, size), hit, block);
		return true;
	}

	/* The last free memory is in the slabs of larger classes. */
	for (; err->code == ENOSPC && shelf < pool->shelves + CLASS_COUNT; shelf++) {
		if (shelf->head) {
			take_block(pool, shelf->head->data, false, block);
			return true;
		}
	}
	return false;
}

bool pool_allocate(struct pool *pool, uint64_t size, struct block *block, struct error *err)
{
	struct region region;

	if (size <= pool->limits->max_pooled)
		return allocate_small(pool, size, block, err);

	size = round_up(size, size < LARGE_UNIT ? pool->alignment : LARGE_UNIT);
	bool hit = take_cached(pool, size, &region);
	if (!hit && !reserve(pool, size, &region, err))
		return false;
	take_block(pool, slab_create(region, NULL, region.size), hit, block);
	return true;
}

void pool_free(struct pool *pool, const struct block *block)
{
	struct slab *slab = block->slab;

	pool->figures.live -= block->size;
	if (slab->used-- == slab->capacity && slab->shelf)
		g_queue_push_head_link(slab->shelf, &slab->link);
	if (slab->used) {
		slab->freed[slab->freed_count++] = block->offset / slab->block_size;
		return;
	}

	if (slab->shelf)
		g_queue_unlink(slab->shelf, &slab->link);
	if (slab->region.size > pool->limits->size) {
		release(pool, slab->region);
	} else {
		g_array_append_val(pool->cache, slab->region);
		pool->cache_bytes += slab->region.size;
		pool_apply_limits(pool);
	}
	g_free(slab);
}

struct pool_figures pool_figures(const struct pool *pool)
{
	struct pool_figures figures = pool->figures;

	figures.cached = pool->held_bytes - figures.live;
	return figures;
}
