#include "device/engine.h"

#include "memory/staging.h"

#include <inttypes.h>

static bool reserve_region(void *data, uint64_t size, struct region *region, struct error *err)
{
	struct engine *engine = data;
	uint64_t limit = engine->settings->memory_limit;
	struct call call = { .kind = CALL_ALLOCATE,
			     .size = size,
			     .model = engine->settings->memory };
	struct answer answer;

	if (size > limit || engine->reserved > limit - size)
		return fail(err, ENOSPC,
			    "%" PRIu64 " bytes are in use, and memory_limit is %" PRIu64,
			    engine->reserved, limit);

	engine->reserved += size;
	/* Memory that we gave back may still be on its way. */
	bool was_releasing = worker_has_posts(engine->worker);
	bool allocated = worker_call(engine->worker, call, -1, &answer, err);
	if (!allocated && err->code == ENOSPC && was_releasing) {
		worker_await_posts(engine->worker);
		allocated = worker_call(engine->worker, call, -1, &answer, err);
	}
	if (!allocated) {
		engine->reserved -= size;
		return false;
	}
	*region = (struct region){ answer.handle, answer.address, size };
	return true;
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
	worker_abandon(engine->worker, &engine->end);
	scheduler_abort(engine->scheduler, &engine->end);
	staging_trim(engine->staging);
}

static void watch_worker(void *data)
{
	AUTO(engine) engine = data;
	struct error cause;

	worker_await_end(engine->worker, &cause);
	if (!engine->end.code) {
		engine->faulted = true;
		end(engine, "the device faulted", cause.text);
		journal_error(engine->journal, 0, &engine->end);
	}
	engine->gone = true;
	task_wake_all(&engine->departure);
}

struct engine *engine_start(const struct device *device, const struct settings *settings,
			    struct journal *journal, struct error *err)
{
	struct worker *worker = worker_start(device, journal, err);

	if (!worker)
		return NULL;

	struct engine *engine = g_rc_box_new0(struct engine);
	struct pool_source source = { reserve_region, release_region, engine };

	engine->device = device;
	engine->settings = settings;
	engine->journal = journal;
	engine->worker = worker;
	/* On a CPU device, spinning would take a core from the kernels. */
	engine->scheduler = scheduler_create(worker, settings, device->info.kind != DEVICE_CPU);
	engine->pool = pool_create(source, &settings->device_pool, device->info.alignment);
	engine->staging = staging_create(engine);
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
	pool_destroy(engine->pool);
	scheduler_destroy(engine->scheduler);
	worker_destroy(engine->worker);
}

void engine_unref(struct engine *engine)
{
	if (engine)
		g_rc_box_release_full(engine, engine_finish);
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
