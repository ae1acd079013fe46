#include "engine/engine.h"

#include "base/memfd.h"
#include "engine/staging.h"
#include "engine/supervisor.h"
#include "engine/timeout.h"

#include <inttypes.h>

/* Engines that have ended, and whose workers still hold their memory. */
static GQueue departing;

/* Waits, cancellably, for memory that is on its way back to the device. */
static void await_returns(struct engine *engine)
{
	struct error unwanted;

	worker_await_posts(engine->worker);
	if (departing.length) {
		AUTO(engine) last = engine_ref(g_queue_peek_tail(&departing));

		engine_await_departure(last, &unwanted);
	}
}

/* Makes a call that takes the region from its present size, which may be 0, to the call's. */
static bool obtain(struct engine *engine, struct call call, struct region *region,
		   struct error *err)
{
	uint64_t limit = engine->settings->memory_limit, more = call.size - region->size;
	struct answer answer;

	if (more > limit || engine->reserved > limit - more)
		return fail(err, ENOSPC,
			    "%" PRIu64 " bytes are in use, and memory_limit is %" PRIu64,
			    engine->reserved, limit);

	engine->reserved += more;
	call.model = engine->settings->memory;
	bool was_releasing = worker_has_posts(engine->worker) || departing.length;
	bool obtained = worker_call(engine->worker, call, -1, &answer, err);
	if (!obtained && err->code == ENOSPC && was_releasing) {
		await_returns(engine);
		obtained = worker_call(engine->worker, call, -1, &answer, err);
	}
	if (obtained)
		*region = (struct region){ answer.handle, answer.address, call.size,
					   answer.host_visible };
	else
		engine->reserved -= more;
	return obtained;
}

static bool reserve_device(void *engine, uint64_t size, struct region *region, struct error *err)
{
	return obtain(engine, (struct call){ .kind = CALL_ALLOCATE, .size = size }, region, err);
}

static bool reserve_shared(void *engine, uint64_t size, struct region *region, struct error *err)
{
	return obtain(engine, (struct call){ .kind = CALL_ALLOCATE, .shared = true, .size = size },
		      region, err);
}

static bool grow_region(void *engine, struct region *region, uint64_t size, struct error *err)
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

static void end(struct engine *engine, const char *what, const char *why)
{
	g_autoptr(GString) kernels = g_string_new(NULL);

	error_set(&engine->end, EIO, "%s", what);
	if (scheduler_append_running(kernels, engine->scheduler))
		error_append(&engine->end, " while %s was running", kernels->str);
	if (why)
		error_append(&engine->end, ": %s", why);
	timer_stop(&engine->review);
	g_queue_push_tail(&departing, engine);
	worker_abandon(engine->worker, &engine->end);
	scheduler_abort(engine->scheduler, &engine->end);
	staging_trim(engine->staging);
	g_queue_clear_full(&engine->recent_modules, (GDestroyNotify)resource_unref);
}

void engine_fault(struct engine *engine, const char *what, const char *why)
{
	engine->faulted = true;
	end(engine, what, why);
	journal_error(&engine->supervisor->journal, 0, &engine->end);
}

static void watch_worker(void *data)
{
	AUTO(engine) engine = data;
	struct error cause;

	worker_await_end(engine->worker, &cause);
	if (!engine->end.code)
		engine_fault(engine, "the device faulted", cause.text);
	g_queue_remove(&departing, engine);
	engine->gone = true;
	task_wake_all(&engine->departure);
}

struct engine *engine_start(struct supervisor *supervisor, struct error *err)
{
	const struct device *device = supervisor->device;
	const struct settings *settings = &supervisor->settings;
	struct worker *worker = worker_start(device, &supervisor->journal, settings->trace, err);

	if (!worker)
		return NULL;

	struct engine *engine = g_rc_box_new0(struct engine);
	const struct device_info *info = &device->info;
	struct pool_source source = { reserve_shared, release_region,  NULL,
				      engine,	      info->alignment, info->granularity };

	engine->device = device;
	engine->settings = settings;
	engine->supervisor = supervisor_ref(supervisor);
	engine->worker = worker;
	engine->scheduler = scheduler_create(worker, info, settings, supervisor->profile);
	engine->shared_pool = pool_create(source, &settings->shared_pool);
	source.reserve = reserve_device;
	source.grow = supervisor_capabilities(supervisor)->grows ? grow_region : NULL;
	engine->device_pool = pool_create(source, &settings->device_pool);
	engine->staging = staging_create(engine);
	engine->review = (struct timer){ .expired = timeout_enforce, .data = engine };
	timeout_enforce(engine);
	task_start(watch_worker, engine_ref(engine));
	return engine;
}

struct engine *engine_ref(struct engine *engine)
{
	return g_rc_box_acquire(engine);
}

static void engine_finish(void *data)
{
	struct engine *engine = data;

	staging_destroy(engine->staging);
	pool_destroy(engine->device_pool);
	pool_destroy(engine->shared_pool);
	scheduler_destroy(engine->scheduler);
	worker_destroy(engine->worker);
	supervisor_unref(engine->supervisor);
}

void engine_unref(struct engine *engine)
{
	if (engine)
		g_rc_box_release_full(engine, engine_finish);
}

bool engine_call_with(struct engine *engine, struct call call, GBytes *content,
		      struct answer *answer, struct error *err)
{
	g_auto(owned_fd) fd = memfd_holding(content, err);

	return fd >= 0 && worker_call(engine->worker, call, fd, answer, err);
}

void engine_trim(struct engine *engine)
{
	pool_trim(engine->device_pool);
	pool_trim(engine->shared_pool);
}

void engine_apply_settings(struct engine *engine)
{
	pool_apply_limits(engine->device_pool);
	pool_apply_limits(engine->shared_pool);
	atomic_store(&worker_channel(engine->worker)->tracing, engine->settings->trace);
	timeout_enforce(engine);
}

bool engine_is_alive(const struct engine *engine, struct error *err)
{
	if (engine->end.code)
		*err = engine->end;
	return !engine->end.code;
}

void engine_stop(struct engine *engine, const char *what)
{
	if (!engine->end.code)
		end(engine, what, NULL);
	engine->faulted = false;
}

bool engine_await_departure(struct engine *engine, struct error *err)
{
	return engine->gone || task_wait_cancellable(&engine->departure, err);
}
