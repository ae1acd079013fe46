/* The pool, on a pretend device, against a list of the blocks that are out. */
#include "engine/pool.h"

#include "base/units.h"
#include "check.h"

#define ALIGNMENT 256

struct device {
	uint64_t capacity, held, next_address, reservations;
	GHashTable *regions; /* sizes by handle */
	struct pool_limits limits;
	struct pool *pool;
};

static bool reserve(void *data, uint64_t size, struct region *region, struct error *err)
{
	struct device *device = data;

	if (size > device->capacity - device->held)
		return fail(err, ENOSPC, "full");
	device->held += size;
	*region = (struct region){ ++device->reservations, device->next_address, size,
				   .margin = ALIGNMENT };
	device->next_address += round_up(size, ALIGNMENT) + ALIGNMENT;
	g_hash_table_insert(device->regions, GSIZE_TO_POINTER(region->handle),
			    GSIZE_TO_POINTER(size));
	return true;
}

static uint64_t region_size(const struct device *device, uint64_t handle)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(device->regions, GSIZE_TO_POINTER(handle)));
}

static void release(void *data, const struct region *region)
{
	struct device *device = data;

	g_assert_cmpuint(region_size(device, region->handle), ==, region->size);
	g_hash_table_remove(device->regions, GSIZE_TO_POINTER(region->handle));
	device->held -= region->size;
}

static bool grow(void *data, struct region *region, uint64_t size, struct error *err)
{
	struct device *device = data;

	if (size - region->size > device->capacity - device->held)
		return fail(err, ENOSPC, "full");
	device->held += size - region->size;
	*region = (struct region){ region->handle, device->next_address, size };
	device->next_address += size;
	g_hash_table_insert(device->regions, GSIZE_TO_POINTER(region->handle),
			    GSIZE_TO_POINTER(size));
	return true;
}

static void set_up(struct device *device, G_GNUC_UNUSED const void *unused)
{
	*device = (struct device){ .capacity = 64 * MIB,
				   .next_address = ALIGNMENT,
				   .regions = g_hash_table_new(NULL, NULL),
				   .limits = { MIB, 4, 16 * MIB } };
	device->pool = pool_create(
		(struct pool_source){ reserve, release, grow, device, ALIGNMENT, ALIGNMENT },
		&device->limits);
}

static void tear_down(struct device *device, G_GNUC_UNUSED const void *unused)
{
	pool_destroy(device->pool);
	g_assert_cmpuint(device->held, ==, 0);
	g_hash_table_unref(device->regions);
}

static void check_new_block(const struct device *device, const GArray *blocks,
			    const struct block *block, uint64_t size)
{
	g_assert_cmpuint(block->size, >=, size);
	g_assert_cmpuint(block->margin, >=, ALIGNMENT);
	g_assert_cmpuint(block->address % ALIGNMENT, ==, 0);
	g_assert_cmpuint(block->offset + block->size, <=, region_size(device, block->region));
	g_assert_cmpuint(block->offset + block->size + block->margin, <=, block->region_end);
	for (unsigned i = 0; i < blocks->len; i++) {
		const struct block *other = &g_array_index(blocks, struct block, i);

		g_assert_true(block->address + block->size + block->margin <= other->address ||
			      other->address + other->size + other->margin <= block->address);
	}
}

static uint64_t bytes_in_used_regions(const struct device *device, const GArray *blocks)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	uint64_t total = 0;

	for (unsigned i = 0; i < blocks->len; i++) {
		uint64_t region = g_array_index(blocks, struct block, i).region;

		g_assert_cmpuint(region_size(device, region), >, 0);
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(region)))
			total += region_size(device, region);
	}
	return total;
}

static void free_all(struct device *device, GArray *blocks)
{
	for (unsigned i = 0; i < blocks->len; i++)
		pool_free(device->pool, &g_array_index(blocks, struct block, i));
}

static void test_against_model(struct device *device, G_GNUC_UNUSED const void *unused)
{
	g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	uint64_t live = 0, peak = 0, refusals = 0;

	for (int step = 0; step < 30000; step++) {
		uint64_t size = 1 + random_below(1U << random_below(25));
		unsigned choice = random_below(100);
		struct block block;
		struct error err;

		if (choice == 0) {
			device->limits =
				(struct pool_limits){ random_below(3) * MIB, 1 + random_below(8),
						      random_below(32) * MIB };
			pool_apply_limits(device->pool);
		} else if (blocks->len && choice < (blocks->len > 150 ? 60 : 45)) {
			unsigned index = random_below(blocks->len);

			live -= g_array_index(blocks, struct block, index).size;
			pool_free(device->pool, &g_array_index(blocks, struct block, index));
			g_array_remove_index_fast(blocks, index);
		} else if (pool_allocate(device->pool, size, &block, &err)) {
			check_new_block(device, blocks, &block, size);
			g_array_append_val(blocks, block);
			live += block.size;
		} else {
			/* Only when nothing is cached, and what is left is about too little. */
			g_assert_cmpuint(device->held, ==, bytes_in_used_regions(device, blocks));
			g_assert_cmpuint(device->capacity - device->held, <,
					 size + size / 2 + 64 * KIB);
			refusals++;
		}
		peak = MAX(peak, live);

		struct pool_figures figures = pool_figures(device->pool);
		g_assert_cmpuint(figures.live, ==, live);
		g_assert_cmpuint(figures.peak, ==, peak);
		g_assert_cmpuint(figures.live + figures.cached, ==, device->held);
		g_assert_cmpuint(device->held - bytes_in_used_regions(device, blocks), <=,
				 device->limits.size);
	}
	g_assert_cmpuint(refusals, >, 0);
	free_all(device, blocks);
}

static void test_small_then_large(struct device *device, G_GNUC_UNUSED const void *unused)
{
	g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	struct block block;
	struct error err;

	device->limits.size = device->capacity;
	while (pool_allocate(device->pool, 4096, &block, &err))
		g_array_append_val(blocks, block);
	g_assert_cmpuint(blocks->len, ==, device->capacity / MIB * (MIB / (4096 + ALIGNMENT)));
	free_all(device, blocks);
	assert_succeeds(pool_allocate(device->pool, device->capacity, &block, &err), err);
	pool_free(device->pool, &block);
}

static void test_reuse(struct device *device, G_GNUC_UNUSED const void *unused)
{
	struct block block;
	struct error err;

	for (int i = 0; i < 200; i++) {
		assert_succeeds(pool_allocate(device->pool, i % 2 ? 100 : 4 * MIB, &block, &err),
				err);
		pool_free(device->pool, &block);
	}
	g_assert_cmpuint(device->reservations, ==, 2);
	g_assert_cmpuint(pool_figures(device->pool).hits, ==, 198);
	pool_trim(device->pool);
	g_assert_cmpuint(device->held, ==, 0);
}

static void test_growth(struct device *device, G_GNUC_UNUSED const void *unused)
{
	struct block block, other;
	struct error err;

	assert_succeeds(pool_allocate(device->pool, 100, &other, &err), err);
	assert_succeeds(pool_allocate(device->pool, 2 * MIB, &block, &err), err);
	g_assert_false(pool_can_grow(device->pool, &other));
	g_assert_true(pool_can_grow(device->pool, &block));
	pool_free(device->pool, &other);

	assert_succeeds(pool_grow(device->pool, &block, device->capacity, &err), err);
	assert_fails(pool_grow(device->pool, &block, device->capacity + 1, &err), err, ENOSPC,
		     "full");
	g_assert_cmpuint(block.size, ==, device->capacity);
	g_assert_cmpuint(pool_figures(device->pool).live, ==, device->capacity);
	pool_discard(device->pool, &block);
	g_assert_cmpuint(device->held, ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add("/pool/against-model", struct device, NULL, set_up, test_against_model,
		   tear_down);
	g_test_add("/pool/small-then-large", struct device, NULL, set_up, test_small_then_large,
		   tear_down);
	g_test_add("/pool/reuse", struct device, NULL, set_up, test_reuse, tear_down);
	g_test_add("/pool/growth", struct device, NULL, set_up, test_growth, tear_down);
	return g_test_run();
}
