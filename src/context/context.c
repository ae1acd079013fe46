#include "context/context.h"

#include "base/words.h"
#include "context/subcontext.h"
#include "engine/staging.h"
#include "engine/timeout.h"
#include "memory/mapping.h"
#include "memory/transfer.h"
#include "program/program.h"

#include <inttypes.h>

#define FOLDERS(context)                                                                           \
	{                                                                                          \
		&(context)->identity, &(context)->buffers, &(context)->host, &(context)->shared,   \
			&(context)->programs, &(context)->queues, &(context)->graphs,              \
			&(context)->contexts                                                       \
	}

struct context *context_create(const struct device *device, const struct build_cache *cache)
{
	struct context *context = g_rc_box_new0(struct context);
	struct entry **folders[] = FOLDERS(context);

	context->device = device;
	context->cache = cache;
	settings_init(&context->settings, &device->info);
	journal_init(&context->journal);
	context->profile = profile_create(&context->settings);
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		*folders[i] = entry_create(ENTRY_FOLDER, 0755, NULL, NULL);
	context->identity->object = context;
	context->host_pool = pool_create(mapping_source(context), &context->settings.host_pool);
	context->unnamed_queues = g_ptr_array_new_with_free_func((GDestroyNotify)queue_unref);
	return context;
}

struct context *context_ref(struct context *context)
{
	return g_rc_box_acquire(context);
}

static void context_finish(void *data)
{
	struct context *context = data;
	struct entry **folders[] = FOLDERS(context);

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		entry_unref(*folders[i]);
	g_ptr_array_unref(context->unnamed_queues);
	pool_destroy(context->host_pool);
	profile_destroy(context->profile);
	journal_finish(&context->journal);
}

void context_unref(struct context *context)
{
	if (context)
		g_rc_box_release_full(context, context_finish);
}

void context_close(struct context *context, const char *why)
{
	g_autoptr(GPtrArray) programs = entry_list(context->programs);
	g_autoptr(GPtrArray) subcontexts = entry_list(context->contexts);
	struct entry **folders[] = FOLDERS(context);

	context->closed = why;
	for (unsigned i = 0; i < subcontexts->len; i++)
		subcontext_remove(((struct entry *)subcontexts->pdata[i])->object, why);
	for (unsigned i = 0; i < programs->len; i++)
		program_remove(programs->pdata[i]);
	if (context->engine)
		engine_stop(context->engine, why);
	g_clear_pointer(&context->engine, engine_unref);
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		entry_empty(*folders[i]);
		(*folders[i])->removed = true;
	}

	/* The kernel may keep its nodes for long, so all that is large goes now. */
	context->settings.host_pool.size = 0;
	pool_trim(context->host_pool);
	profile_clear(context->profile);
	journal_finish(&context->journal);
	journal_init(&context->journal);
}

bool context_is_open(const struct context *context, struct error *err)
{
	return !context->closed || fail(err, EIO, "%s", context->closed);
}

struct engine *context_live_engine(const struct context *context)
{
	return context->engine && !context->engine->end.code ? context->engine : NULL;
}

struct engine *context_engine(struct context *context, struct error *err)
{
	if (!context_is_open(context, err))
		return NULL;
	if (!context_live_engine(context)) {
		engine_unref(context->engine);
		context->engine = engine_start(context, err);
	}
	return context->engine ? engine_ref(context->engine) : NULL;
}

bool context_reaches_host(const struct context *context)
{
	return context->device->info.reaches_host && context->settings.memory != MEMORY_CL_MEM &&
	       !context->settings.check;
}

bool context_reset(struct context *context, struct error *err)
{
	context->resets++;
	if (!context->engine)
		return true;

	AUTO(engine) engine = engine_ref(context->engine);
	engine_stop(engine, "the device was reset");
	return engine_await_departure(engine, err);
}

void context_trim(struct context *context)
{
	pool_trim(context->host_pool);
	if (!context_live_engine(context))
		return;

	AUTO(engine) engine = engine_ref(context->engine);
	engine_trim(engine);
	staging_trim(engine->staging);
	worker_await_posts(engine->worker);
}

bool context_set(struct context *context, const char *key, const char *value, struct error *err)
{
	struct engine *engine = context_live_engine(context);
	struct settings changed = context->settings;

	if (!context_is_open(context, err) ||
	    !settings_set(&changed, &context->device->info, key, value, err))
		return false;
	if (engine && changed.memory != context->settings.memory) {
		engine_trim(engine);
		if (engine->reserved)
			return fail(
				err, EBUSY,
				"the kind of memory cannot change while buffers hold any: remove "
				"them first");
	}
	context->settings = changed;
	pool_apply_limits(context->host_pool);
	if (engine)
		engine_apply_settings(engine);
	return true;
}

/* Returns whether the engine is busy. */
static bool append_work(GString *text, const struct engine *engine)
{
	int64_t stall = worker_stall_time(engine) / G_USEC_PER_SEC;

	if (stall) {
		g_string_append_printf(
			text,
			"waiting for the worker, which has finished nothing for %" PRId64 " s",
			stall);
		return true;
	}
	if (!scheduler_append_running(text, engine->scheduler))
		return transfers_append_progress(text, engine);
	g_string_prepend(text, "running ");
	return true;
}

void context_append_status(GString *text, const struct context *context)
{
	const struct engine *engine = context->engine;
	g_autoptr(GString) line = g_string_new(NULL);

	if (engine && engine->faulted)
		g_string_printf(line, "faulted (%s)", engine->end.text);
	else
		g_string_prepend(line, engine && append_work(line, engine) ? "busy " : "idle");
	text_append_escaped(text, line->str);
	g_string_append_c(text, '\n');
}

struct journal *context_journal(struct context *context)
{
	if (context->engine)
		worker_collect(context->engine->worker);
	return &context->journal;
}
