#include "engine/pool.h"

#include "base/units.h"

#define SMALLEST_SLAB MIB
#define LARGE_UNIT (64 * KIB)
/* The cache is searched from end to end. */
#define MAX_CACHED_REGIONS 1024
/* The powers of two and the midpoints between them. */
#define CLASS_COUNT 128
#define SMALLEST_MARGIN 256
#define LARGEST_MARGIN (16 * KIB)

struct slab {
	struct region region;
	GQueue *shelf; /* of its class; NULL for a large block */
	GList link;    /* on the shelf while it has room */
	uint64_t block_size;
	uint64_t stride; /* from one slot to the next */
	uint32_t capacity, used;
	bool is_exact;
	uint32_t freed_count;
	uint32_t freed[]; /* slots to reuse; the others from `used` on are untouched */
};

struct pool {
	struct pool_source source;
	const struct pool_limits *limits;
	bool forbids_slabs;
	GQueue shelves[CLASS_COUNT];
	GArray *cache; /* struct region, oldest first */
	uint64_t cache_bytes, held_bytes;
	struct pool_figures figures;
};

struct pool *pool_create(struct pool_source source, const struct pool_limits *limits)
{
	struct pool *pool = g_new0(struct pool, 1);

	pool->source = source;
	pool->limits = limits;
	pool->cache = g_array_new(FALSE, FALSE, sizeof(struct region));
	return pool;
}

uint64_t pool_margin(uint64_t size, uint64_t alignment)
{
	return round_up(CLAMP(size / 64, SMALLEST_MARGIN, LARGEST_MARGIN), alignment);
}

void pool_allow_slabs(struct pool *pool, bool allowed)
{
	pool->forbids_slabs = !allowed;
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

static uint64_t region_size(const struct pool *pool, uint64_t size)
{
	return round_up(size, MAX(pool->source.granularity, size < LARGE_UNIT ? 1 : LARGE_UNIT));
}

/* Makes a region of this size: a new one, or the one given if it has a size already. */
static WAITS bool reserve(struct pool *pool, uint64_t size, struct region *region,
			  struct error *err)
{
	const struct pool_source *source = &pool->source;
	uint64_t old_size = region->size;

	while (old_size ? !source->grow(source->data, region, size, err)
			: !source->reserve(source->data, size, region, err)) {
		if (err->code != ENOSPC || !pool->cache->len)
			return false;
		pool_trim(pool);
	}
	pool->held_bytes += region->size - old_size;
	return true;
}

static void count_live(struct pool *pool, uint64_t size)
{
	pool->figures.live += size;
	pool->figures.peak = MAX(pool->figures.peak, pool->figures.live);
}

static struct slab *slab_create(struct region region, GQueue *shelf, uint64_t block_size,
				uint64_t stride)
{
	uint32_t capacity = MAX(region.size / stride, 1);
	struct slab *slab = g_malloc(sizeof(*slab) + capacity * sizeof(*slab->freed));

	*slab = (struct slab){ .region = region,
			       .shelf = shelf,
			       .link.data = slab,
			       .block_size = block_size,
			       .stride = stride,
			       .capacity = capacity };
	if (shelf)
		g_queue_push_head_link(shelf, &slab->link);
	return slab;
}

static void take_block(struct pool *pool, struct slab *slab, bool hit, struct block *block)
{
	uint32_t slot = slab->freed_count ? slab->freed[--slab->freed_count] : slab->used;
	uint64_t offset = slot * slab->stride, region_end = slab->region.size + slab->region.margin;

	if (++slab->used == slab->capacity && slab->shelf)
		g_queue_unlink(slab->shelf, &slab->link);
	*block = (struct block){ slab,
				 slab->region.handle,
				 offset,
				 slab->region.address ? slab->region.address + offset : 0,
				 slab->block_size,
				 slab->region.host_visible,
				 (slab->capacity > 1 ? offset + slab->stride : region_end) -
					 offset - slab->block_size,
				 region_end,
				 slab->region.is_exportable,
				 !slab->shelf };
	count_live(pool, block->size);
	pool->figures.requests++;
	pool->figures.hits += hit;
}

/* Rounds `*size` up to its class, and returns the number of that. */
static unsigned size_class(const struct pool *pool, uint64_t *size)
{
	uint64_t aligned = round_up(MAX(*size, 1), pool->source.alignment);
	unsigned bits = MAX(g_bit_storage(aligned), 2) - 1;
	uint64_t step = UINT64_C(1) << (bits - 1);

	*size = round_up(aligned, step);
	return 2 * bits + *size / step - 2;
}

static WAITS bool allocate_small(struct pool *pool, uint64_t size, struct block *block,
				 struct error *err)
{
	GQueue *shelf = &pool->shelves[size_class(pool, &size)];
	uint64_t stride = size + pool_margin(size, pool->source.alignment);
	uint64_t slab_size =
		region_size(pool, MAX(SMALLEST_SLAB, stride * pool->limits->slab_capacity));
	struct region region = { 0 };

	if (shelf->head) {
		take_block(pool, shelf->head->data, true, block);
		return true;
	}

	bool hit = take_cached(pool, slab_size, &region);
	if (hit || reserve(pool, slab_size, &region, err) ||
	    (err->code == ENOSPC && reserve(pool, region_size(pool, size), &region, err))) {
		take_block(pool, slab_create(region, shelf, size, stride), hit, block);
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

WAITS bool pool_allocate(struct pool *pool, uint64_t size, struct block *block, struct error *err)
{
	struct region region = { 0 };

	if (size <= pool->limits->max_pooled && !pool->forbids_slabs)
		return allocate_small(pool, size, block, err);

	size = region_size(pool, size);
	bool hit = take_cached(pool, size, &region);
	if (!hit && !reserve(pool, size, &region, err))
		return false;
	take_block(pool, slab_create(region, NULL, region.size, region.size), hit, block);
	return true;
}

WAITS bool pool_allocate_exactly(struct pool *pool, uint64_t size, struct block *block,
				 struct error *err)
{
	struct region region = { 0 };

	if (!reserve(pool, MAX(size, 1), &region, err))
		return false;
	take_block(pool, slab_create(region, NULL, region.size, region.size), false, block);
	block->slab->is_exact = true;
	return true;
}

WAITS bool pool_allocate_apart(struct pool *pool, uint64_t size, struct block *block,
			       struct error *err)
{
	struct region region = { .is_exportable = true };

	if (!reserve(pool, region_size(pool, size), &region, err))
		return false;
	take_block(pool, slab_create(region, NULL, region.size, region.size), false, block);
	return true;
}

void pool_free(struct pool *pool, const struct block *block)
{
	struct slab *slab = block->slab;

	pool->figures.live -= block->size;
	if (slab->used-- == slab->capacity && slab->shelf)
		g_queue_push_head_link(slab->shelf, &slab->link);
	if (slab->used) {
		slab->freed[slab->freed_count++] = block->offset / slab->stride;
		return;
	}

	if (slab->shelf)
		g_queue_unlink(slab->shelf, &slab->link);
	if (slab->is_exact || slab->region.size > pool->limits->size) {
		release(pool, slab->region);
	} else {
		g_array_append_val(pool->cache, slab->region);
		pool->cache_bytes += slab->region.size;
		pool_apply_limits(pool);
	}
	g_free(slab);
}

void pool_discard(struct pool *pool, const struct block *block)
{
	pool->figures.live -= block->size;
	release(pool, block->slab->region);
	g_free(block->slab);
}

bool pool_can_grow(const struct pool *pool, const struct block *block)
{
	return pool->source.grow && !block->slab->shelf && !block->slab->is_exact;
}

WAITS bool pool_grow(struct pool *pool, struct block *block, uint64_t size, struct error *err)
{
	struct region *region = &block->slab->region;

	if (!reserve(pool, region_size(pool, size), region, err))
		return false;
	count_live(pool, region->size - block->size);
	block->size = block->slab->block_size = region->size;
	block->address = region->address;
	block->margin = region->margin;
	block->region_end = region->size + region->margin;
	return true;
}

struct pool_figures pool_figures(const struct pool *pool)
{
	struct pool_figures figures = pool->figures;

	figures.cached = pool->held_bytes - figures.live;
	return figures;
}
