#include "engine/storage.h"

#include "base/units.h"
#include "engine/exports.h"
#include "engine/supervisor.h"
#include "engine/textures.h"

#include <inttypes.h>
#include <string.h>

/* How long an allocation waits for the kernels that are the last to use some memory. */
#define PATIENCE_MICROSECONDS G_USEC_PER_SEC

struct pooled_storage {
	struct storage storage;
	struct pool *pool;
	struct block block;
	struct lock growth;
	GList link; /* among the engine's storages */
};

struct alias {
	struct storage storage;
	struct storage *original;
};

void storage_init(struct storage *storage, struct engine *engine,
		  void (*destroy)(struct resource *resource))
{
	resource_init(&storage->resource, destroy);
	storage->order = &storage->resource;
	storage->textures = NULL;
	storage->can_be_shared = storage->is_exportable = storage->was_pinned = false;
	storage->pins = storage->pinned_bytes = 0;
	storage->pieces = NULL;
	storage->shared = NULL;
	storage->engine = engine_ref(engine);
}

static void storage_free(struct storage *storage)
{
	textures_drop(storage);
	storage_forget_export(storage);
	engine_unref(storage->engine);
	g_free(storage);
}

static void return_to_pool(struct resource *resource)
{
	struct pooled_storage *pooled = (struct pooled_storage *)resource;

	g_queue_unlink(&pooled->storage.engine->storages, &pooled->link);
	pooled->storage.engine->return_count++;
	/* A client that has gone may have left a child, or a kernel, that still has it mapped. */
	if (pooled->storage.was_pinned)
		pool_discard(pooled->pool, &pooled->block);
	else
		pool_free(pooled->pool, &pooled->block);
	storage_free(&pooled->storage);
}

/* Whether there is storage that only unfinished commands keep from going back to its pool. */
static bool is_any_returning(const struct engine *engine)
{
	for (GList *link = engine->storages.head; link; link = link->next) {
		const struct resource *resource = link->data;

		if (resource->references == resource->use_count)
			return true;
	}
	return engine->pending_frees && scheduler_has_work(engine->scheduler);
}

/* Transfers are sure to end, and are waited for. Launches need not end at all. */
static WAITS bool await_return(struct engine *engine, int64_t deadline, struct error *err)
{
	int64_t left = deadline - g_get_monotonic_time();
	bool ends_soon = scheduler_has_only_transfers(engine->scheduler);

	return (ends_soon || left > 0) && is_any_returning(engine) &&
	       scheduler_await_progress(engine->scheduler, ends_soon ? 0 : left, err);
}

typedef WAITS bool block_source(struct pool *pool, uint64_t size, struct block *block,
				struct error *err);

/* Without `take`, it grows the block. */
static WAITS bool obtain_block(struct engine *engine, struct pool *pool, uint64_t size,
			       block_source *take, struct block *block, struct error *err)
{
	int64_t deadline = 0;

	for (;;) {
		uint64_t return_count = engine->return_count;

		if (take ? take(pool, size, block, err) : pool_grow(pool, block, size, err))
			return true;
		if (err->code != ENOSPC)
			return false;
		engine_trim(engine);

		bool is_first = !deadline;
		if (is_first)
			deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
		bool has_changed =
			return_count != engine->return_count && g_get_monotonic_time() < deadline;
		if (!is_first && !has_changed && !await_return(engine, deadline, err))
			return err->code == ENOSPC &&
			       fail_within(err, "no room for %" PRIu64 " bytes", size);
	}
}

static WAITS struct storage *allocate(struct engine *engine, struct pool *pool, uint64_t size,
				      uint64_t alignment, bool apart, struct error *err)
{
	uint64_t margin = alignment > engine->device->info.alignment ? alignment : 0;
	bool is_exact = engine->settings->exact && !apart;
	uint64_t guard = engine->settings->check && !is_exact && !apart ? MAX_GUARD_BYTES : 0;
	block_source *take = apart	? pool_allocate_apart
			     : is_exact ? pool_allocate_exactly
					: pool_allocate;
	struct profile *profile = engine->supervisor->profile;
	int64_t start = profile_begin(profile);
	struct block block = { 0 };

	if (margin && !supervisor_capabilities(engine->supervisor)->has_addresses) {
		error_set(err, EINVAL, "%s memory has no addresses to align beyond %u bytes",
			  memory_model_names[engine->settings->memory],
			  engine->device->info.alignment);
		return NULL;
	}
	if (!obtain_block(engine, pool, size + margin + 2 * guard, take, &block, err))
		return NULL;
	profile_end(profile, start, ACTIVITY_ALLOCATE,
		    pool == engine->shared_pool ? "shared" : "device", size);

	uint64_t skipped = round_up(block.address + guard, MAX(margin, 1)) - block.address;
	struct pooled_storage *pooled = g_new(struct pooled_storage, 1);

	*pooled = (struct pooled_storage){ { .place = { block.region, block.offset + skipped },
					     .address = block.address + skipped,
					     .capacity = block.size - skipped - guard,
					     .host_visible = block.host_visible,
					     .on_device = true,
					     .guarded = guard != 0,
					     .exact_size = is_exact ? size : 0,
					     .margin = guard + block.margin,
					     .region_end = block.region_end },
					   pool,
					   block,
					   .link.data = pooled };
	g_queue_push_tail_link(&engine->storages, &pooled->link);
	storage_init(&pooled->storage, engine, return_to_pool);
	pooled->storage.resource.holds_data = true;
	pooled->storage.can_be_shared = block.is_exportable && !is_exact;
	pooled->storage.is_exportable =
		pooled->storage.can_be_shared && block.is_alone && (apart || !skipped);
	return &pooled->storage;
}

WAITS struct storage *storage_allocate(struct engine *engine, struct pool *pool, uint64_t size,
				       uint64_t alignment, struct error *err)
{
	return allocate(engine, pool, size, alignment, false, err);
}

WAITS struct storage *storage_allocate_apart(struct engine *engine, uint64_t size,
					     uint64_t alignment, struct error *err)
{
	return allocate(engine, engine->device_pool, size, alignment, true, err);
}

bool storage_suits_settings(const struct storage *storage, uint64_t size)
{
	const struct settings *settings = storage->engine->settings;

	return settings->exact ? storage->exact_size == size : storage->guarded || !settings->check;
}

bool storage_can_grow(const struct storage *storage)
{
	const struct pooled_storage *pooled = (const struct pooled_storage *)storage;

	return !storage->guarded && pool_can_grow(pooled->pool, &pooled->block);
}

WAITS bool storage_grow(struct storage *storage, uint64_t size, struct error *err)
{
	struct pooled_storage *pooled = (struct pooled_storage *)storage;
	struct profile *profile = storage->engine->supervisor->profile;
	int64_t start = profile_begin(profile);
	uint64_t before = storage->capacity;

	lock_acquire(&pooled->growth);
	bool grown = size <= storage->capacity ||
		     obtain_block(storage->engine, pooled->pool, size, NULL, &pooled->block, err);
	storage->address = pooled->block.address;
	storage->capacity = pooled->block.size;
	storage->margin = pooled->block.margin;
	storage->region_end = pooled->block.region_end;
	storage_forget_export(storage);
	lock_release(&pooled->growth);
	profile_end(profile, start, ACTIVITY_ALLOCATE, "growth", storage->capacity - before);
	return grown;
}

bool storage_lose_neighbours(const struct storage *storage, bool higher, const char *why)
{
	bool any = false;

	for (GList *link = storage->engine->storages.head; link; link = link->next) {
		struct storage *other = link->data;

		if (other != storage && other->place.region == storage->place.region &&
		    (other->place.offset > storage->place.offset) == higher) {
			other->resource.lost = why;
			any = true;
		}
	}
	return any;
}

static void release_import(struct resource *resource)
{
	struct storage *storage = (struct storage *)resource;

	worker_post(storage->engine->worker,
		    (struct call){ .kind = CALL_RELEASE, .handle = storage->place.region });
	storage_free(storage);
}

WAITS struct storage *storage_import(struct engine *engine, int fd, uint64_t size,
				     struct error *err)
{
	struct profile *profile = engine->supervisor->profile;
	int64_t start = profile_begin(profile);
	struct answer answer;

	if (!worker_call(engine->worker, (struct call){ .kind = CALL_IMPORT, .size = size }, fd,
			 &answer, err))
		return NULL;
	profile_end(profile, start, ACTIVITY_ALLOCATE, "host", size);
	return storage_adopt(engine, &answer, size);
}

struct storage *storage_adopt(struct engine *engine, const struct answer *answer, uint64_t size)
{
	struct storage *storage = g_new(struct storage, 1);

	*storage = (struct storage){ .place.region = answer->handle,
				     .address = answer->address,
				     .capacity = size,
				     .host_visible = answer->host_visible };
	storage_init(storage, engine, release_import);
	return storage;
}

static void release_nothing(struct resource *resource)
{
	storage_free((struct storage *)resource);
}

struct storage *storage_lost(struct engine *engine, const char *why)
{
	struct storage *storage = g_new0(struct storage, 1);

	storage_init(storage, engine, release_nothing);
	storage->resource.lost = why;
	return storage;
}

static void release_alias(struct resource *resource)
{
	struct alias *alias = (struct alias *)resource;

	storage_unref(alias->original);
	storage_free(&alias->storage);
}

struct storage *storage_alias(struct storage *storage)
{
	struct alias *alias = g_new(struct alias, 1);

	*alias = (struct alias){ *storage, storage_ref(storage) };
	storage_init(&alias->storage, storage->engine, release_alias);
	return &alias->storage;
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

WAITS bool storage_await_launches(struct storage *storage, bool writes, struct error *err)
{
	struct use use = storage_use(storage, writes);

	return !resource_is_busy(use) || scheduler_has_only_transfers(storage->engine->scheduler) ||
	       resource_await(use, err);
}

struct batch *storage_add_turn(struct queue *queue, struct storage *storage, bool writes,
			       struct batch *earlier)
{
	return queue_add_turn(queue, storage->engine->scheduler, storage_use(storage, writes),
			      earlier);
}

struct copy_command span_copy_command(struct span to, struct span from, uint64_t size)
{
	return (struct copy_command){ { sizeof(struct copy_command), COMMAND_COPY },
				      span_place(to),
				      span_place(from),
				      size };
}

struct fill_command span_fill_command(struct span to, uint64_t size, const void *pattern,
				      size_t pattern_size)
{
	struct fill_command fill = {
		{ sizeof(fill), COMMAND_FILL }, span_place(to), size, pattern_size
	};

	memcpy(fill.pattern, pattern, pattern_size);
	return fill;
}

void storage_copy(struct queue *queue, struct span to, struct span from, uint64_t size)
{
	const struct use uses[] = { storage_use(from.storage, false),
				    storage_use(to.storage, true) };
	const struct copy_command copy = span_copy_command(to, from, size);

	/* A caller that has waited must have looked again. */
	g_assert(to.storage->engine == from.storage->engine);
	g_assert(to.offset + size <= to.storage->capacity &&
		 from.offset + size <= from.storage->capacity);
	queue_add(queue, to.storage->engine->scheduler, &copy.head, uses, G_N_ELEMENTS(uses), NULL);
	if (from.storage->on_device == to.storage->on_device)
		queue_describe(queue, ACTIVITY_COPY, to.storage->on_device ? "device" : "host",
			       size);
	else
		queue_describe(queue, to.storage->on_device ? ACTIVITY_UPLOAD : ACTIVITY_DOWNLOAD,
			       "device", size);
}

static void add_fill(struct queue *queue, struct span to, uint64_t size, const void *pattern,
		     size_t pattern_size, bool essential)
{
	const struct use use = storage_use(to.storage, true);
	struct fill_command fill = span_fill_command(to, size, pattern, pattern_size);

	g_assert(to.offset + size <= to.storage->capacity);
	fill.head.essential = essential;
	queue_add(queue, to.storage->engine->scheduler, &fill.head, &use, 1, NULL);
	queue_describe(queue, ACTIVITY_FILL, to.storage->on_device ? "device" : "host", size);
}

void storage_fill(struct queue *queue, struct span to, uint64_t size, const void *pattern,
		  size_t pattern_size)
{
	add_fill(queue, to, size, pattern, pattern_size, false);
}

void storage_zero(struct queue *queue, struct span to, uint64_t size)
{
	add_fill(queue, to, size, "", 1, true);
}
