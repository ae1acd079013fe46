#include "memory/storage.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

struct pooled_storage {
	struct storage storage;
	struct block block;
};

static void return_to_pool(struct resource *resource)
{
	struct pooled_storage *pooled = (struct pooled_storage *)resource;

	pool_free(pooled->storage.engine->pool, &pooled->block);
	engine_unref(pooled->storage.engine);
	g_free(pooled);
}

/* Transfers end soon and may free memory. Launches need not end at all. */
static bool allocate_block(struct engine *engine, uint64_t size, struct block *block,
			   struct error *err)
{
	for (int patience = LANE_SLOTS; !pool_allocate(engine->pool, size, block, err);
	     patience--) {
		if (err->code != ENOSPC)
			return false;
		if (!patience || scheduler_is_idle(engine->scheduler) ||
		    scheduler_has_launches(engine->scheduler))
			return fail_within(err, "no room for %" PRIu64 " bytes", size);
		if (!scheduler_await_progress(engine->scheduler, err))
			return false;
	}
	return true;
}

struct storage *storage_allocate(struct engine *engine, uint64_t size, uint64_t alignment,
				 struct error *err)
{
	uint64_t margin = alignment > engine->device->info.alignment ? alignment : 0;
	struct block block;

	if (margin && engine->settings->memory == MEMORY_CL_MEM) {
		error_set(err, EINVAL, "cl_mem memory has no addresses to align beyond %u bytes",
			  engine->device->info.alignment);
		return NULL;
	}
	if (!allocate_block(engine, size + margin, &block, err))
		return NULL;

	uint64_t skipped = margin ? round_up(block.address, alignment) - block.address : 0;
	struct pooled_storage *pooled = g_new(struct pooled_storage, 1);

	pooled->block = block;
	pooled->storage = (struct storage){ .engine = engine_ref(engine),
					    .place = { block.region, block.offset + skipped },
					    .address = block.address + skipped,
					    .capacity = block.size - skipped };
	resource_init(&pooled->storage.resource, return_to_pool);
	return &pooled->storage;
}

struct storage *storage_ref(struct storage *storage)
{
	resource_ref(&storage->resource);
	return storage;
}

void storage_unref(struct storage *storage)
{
	if (storage)
		resource_unref(&storage->resource);
}

bool storage_await_launches(struct storage *storage, bool writes, struct error *err)
{
	struct use use = { &storage->resource, writes };

	return !resource_is_busy(use) || !scheduler_has_launches(storage->engine->scheduler) ||
	       resource_await(use, err);
}

void storage_copy(struct queue *queue, struct span to, struct span from, uint64_t size)
{
	const struct use uses[] = { { &from.storage->resource, false },
				    { &to.storage->resource, true } };
	struct copy_command *copy = queue_add(queue, to.storage->engine->scheduler, COMMAND_COPY,
					      sizeof(*copy), uses, G_N_ELEMENTS(uses), NULL);

	copy->to = span_place(to);
	copy->from = span_place(from);
	copy->size = size;
}

static struct fill_command *add_fill(struct queue *queue, struct span to, uint64_t size,
				     const void *pattern, size_t pattern_size)
{
	const struct use use = { &to.storage->resource, true };
	struct fill_command *fill = queue_add(queue, to.storage->engine->scheduler, COMMAND_FILL,
					      sizeof(*fill), &use, 1, NULL);

	fill->to = span_place(to);
	fill->size = size;
	fill->pattern_size = pattern_size;
	memcpy(fill->pattern, pattern, pattern_size);
	return fill;
}

void storage_fill(struct queue *queue, struct span to, uint64_t size, const void *pattern,
		  size_t pattern_size)
{
	add_fill(queue, to, size, pattern, pattern_size);
}

void storage_zero(struct queue *queue, struct span to, uint64_t size)
{
	add_fill(queue, to, size, "", 1)->head.essential = true;
}
