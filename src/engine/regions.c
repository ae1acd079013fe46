#include "engine/regions.h"

#include "engine/exports.h"
#include "engine/supervisor.h"

#include <inttypes.h>

/* Another context's worker may be stuck, and that must not hang this one. */
#define PATIENCE_MICROSECONDS (2 * G_USEC_PER_SEC)

/* Every engine whose process is still there. One card may be behind several devices. */
static GQueue engines;

/* Has all pools give back their free memory. Returns the engines that are returning any. */
static GPtrArray *recall_free_memory(void)
{
	GPtrArray *returning = g_ptr_array_new_with_free_func((GDestroyNotify)engine_unref);

	for (GList *link = engines.head; link; link = link->next) {
		struct engine *engine = link->data;

		engine_trim(engine);
		if (engine->end.code || worker_has_posts(engine->worker))
			g_ptr_array_add(returning, engine_ref(engine));
	}
	return returning;
}

WAITS void regions_await_returns(struct engine *own)
{
	g_autoptr(GPtrArray) returning = recall_free_memory();
	int64_t deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
	struct error unwanted;

	worker_await_posts(own->worker, 0);
	for (unsigned i = 0; i < returning->len; i++) {
		struct engine *engine = returning->pdata[i];

		if (engine != own && !engine->end.code)
			worker_await_posts(engine->worker,
					   MAX(deadline - g_get_monotonic_time(), 1));
		if (engine->end.code)
			engine_await_departure(engine, &unwanted);
	}
}

/* Where using the bytes after a region does not fault, some are added to catch an overrun. */
static uint64_t margin_for(const struct engine *engine, struct call call)
{
	const struct device_info *device = &engine->device->info;
	uint64_t margin = pool_margin(call.size, device->granularity);

	if (supervisor_capabilities(engine->supervisor)->faults_past_end ||
	    call.kind == CALL_GROW || engine->settings->exact)
		return 0;
	return call.size + margin <= device->max_allocation ? margin : 0;
}

/* Makes a call that takes the region from its present size, which may be 0, to the call's. */
static WAITS bool obtain(struct engine *engine, struct call call, struct region *region,
			 struct error *err)
{
	uint64_t limit = engine->settings->memory_limit, more = call.size - region->size;
	uint64_t size = call.size, margin = margin_for(engine, call);
	uint64_t in_use = engine->reserved + engine_inherited_bytes(engine);
	struct answer answer;

	if (more > limit || in_use > limit - more)
		return fail(err, ENOSPC,
			    "%" PRIu64 " bytes are in use, and memory_limit is %" PRIu64, in_use,
			    limit);

	engine->reserved += more;
	call.model = engine->settings->memory;
	call.exportable =
		region->is_exportable ||
		(!call.shared && supervisor_capabilities(engine->supervisor)->exports_any);
	call.size += margin;
	bool obtained = worker_call(engine->worker, call, -1, &answer, err);
	/* Memory may have come back while the call was failing, so there is always a second. */
	if (!obtained && err->code == ENOSPC) {
		regions_await_returns(engine);
		obtained = worker_call(engine->worker, call, -1, &answer, err);
	}
	if (obtained)
		*region = (struct region){ answer.handle,	answer.address, size,
					   answer.host_visible, margin,		call.exportable };
	else
		engine->reserved -= more;
	return obtained;
}

static WAITS bool reserve_device(void *engine, uint64_t size, struct region *region,
				 struct error *err)
{
	return obtain(engine, (struct call){ .kind = CALL_ALLOCATE, .size = size }, region, err);
}

static WAITS bool reserve_shared(void *engine, uint64_t size, struct region *region,
				 struct error *err)
{
	return obtain(engine, (struct call){ .kind = CALL_ALLOCATE, .shared = true, .size = size },
		      region, err);
}

static WAITS bool grow_region(void *engine, struct region *region, uint64_t size, struct error *err)
{
	return obtain(engine,
		      (struct call){ .kind = CALL_GROW, .handle = region->handle, .size = size },
		      region, err);
}

static void release_region(void *data, const struct region *region)
{
	struct engine *engine = data;

	engine->reserved -= region->size;
	worker_post(engine->worker,
		    (struct call){ .kind = CALL_RELEASE, .handle = region->handle });
}

void regions_start(struct engine *engine)
{
	const struct device_info *device = &engine->device->info;
	struct pool_source source = { reserve_shared, release_region,	 NULL,
				      engine,	      device->alignment, device->granularity };

	engine->shared_pool = pool_create(source, &engine->settings->shared_pool);
	source.reserve = reserve_device;
	source.grow = supervisor_capabilities(engine->supervisor)->grows ? grow_region : NULL;
	engine->device_pool = pool_create(source, &engine->settings->device_pool);
	g_queue_push_tail(&engines, engine);
}

void regions_note_departure(struct engine *engine)
{
	g_queue_remove(&engines, engine);
}
