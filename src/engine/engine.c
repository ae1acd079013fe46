#include "engine/engine.h"

#include "async/memory_file.h"
#include "base/memfd.h"
#include "engine/exports.h"
#include "engine/regions.h"
#include "engine/routines.h"
#include "engine/staging.h"
#include "engine/supervisor.h"
#include "engine/textures.h"
#include "engine/timeout.h"

#include <string.h>

static WAITS void finish_abort(void *data)
{
	AUTO(engine) engine = data;

	while (scheduler_is_aborting(engine->scheduler)) {
		scheduler_abort_more(engine->scheduler);
		task_yield();
	}
	engine->supervisor->is_aborting = false;
}

static void end(struct engine *engine, const char *what, const char *why)
{
	g_autoptr(GString) kernels = g_string_new(NULL);
	bool is_running = scheduler_append_running(kernels, engine->scheduler);

	error_set(&engine->end, EIO, "%s", what);
	if (is_running)
		error_append(&engine->end, " while %s was running", kernels->str);
	if (why)
		error_append(&engine->end, ": %s", why);
	timer_stop(&engine->review);
	worker_abandon(engine->worker, !is_running, &engine->end);
	scheduler_abort(engine->scheduler, &engine->end);
	engine->supervisor->is_aborting = scheduler_is_aborting(engine->scheduler);
	if (engine->supervisor->is_aborting)
		task_start(finish_abort, engine_ref(engine));
	staging_trim(engine->staging);
	for (GList *link = engine->storages.head; link; link = link->next)
		storage_forget_export(link->data);
	g_queue_clear_full(&engine->recent_modules, (GDestroyNotify)resource_unref);
	engine_forget_routines(engine);
	engine_forget_shared(engine);
}

void engine_fault(struct engine *engine, const char *what, const char *why)
{
	engine->faulted = true;
	end(engine, what, why);
	journal_error(&engine->supervisor->journal, 0, &engine->end);
}

static WAITS void watch_worker(void *data)
{
	AUTO(engine) engine = data;
	struct error cause;

	worker_await_end(engine->worker, &cause);
	if (!engine->end.code)
		engine_fault(engine, "the device faulted", cause.text);
	regions_note_departure(engine);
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

	engine->device = device;
	engine->settings = settings;
	engine->supervisor = supervisor_ref(supervisor);
	engine->worker = worker;
	memcpy(engine->allowances, usual_allowances, sizeof(usual_allowances));
	engine->scheduler = scheduler_create(worker, info, settings, supervisor->profile);
	regions_start(engine);
	engine->staging = staging_create(engine);
	engine->review = (struct timer){ .expired = timeout_enforce, .data = engine };
	engine_apply_settings(engine);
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

WAITS bool engine_call_with(struct engine *engine, struct call call, GBytes *content,
			    struct answer *answer, struct error *err)
{
	g_auto(owned_fd) fd = memory_file_create(content, err);

	return fd >= 0 && worker_call(engine->worker, call, fd, answer, err);
}

void engine_trim(struct engine *engine)
{
	for (GList *link = engine->storages.head; link; link = link->next)
		textures_drop(link->data);
	engine_forget_routines(engine);
	pool_trim(engine->device_pool);
	pool_trim(engine->shared_pool);
}

void engine_apply_settings(struct engine *engine)
{
	pool_allow_slabs(engine->device_pool,
			 supervisor_capabilities(engine->supervisor)->has_slabs);
	pool_apply_limits(engine->device_pool);
	pool_apply_limits(engine->shared_pool);
	atomic_store(&worker_channel(engine->worker)->tracing, engine->settings->trace);
	timeout_enforce(engine);
}

WAITS bool engine_apply_allowances(struct engine *engine, struct error *err)
{
	for (unsigned i = 0; i < ALLOWANCE_COUNT; i++) {
		struct call call = { .kind = CALL_ALLOW,
				     .index = i,
				     .size = engine->settings->allowances[i] };
		struct answer answer;

		if (call.size == engine->allowances[i])
			continue;
		if (!worker_call(engine->worker, call, -1, &answer, err))
			return fail_within(err, "%s", settings_allowance_key(i));
		engine->allowances[i] = call.size;
	}
	return true;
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

WAITS bool engine_await_departure(struct engine *engine, struct error *err)
{
	return engine->gone || task_wait_cancellable(&engine->departure, err);
}
