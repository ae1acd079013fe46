#include "device/context.h"

#include "memory/mapping.h"
#include "memory/staging.h"
#include "program/program.h"
#include "text/words.h"

#define FOLDERS(context)                                                                           \
	{                                                                                          \
		&(context)->identity, &(context)->buffers, &(context)->host, &(context)->shared,   \
			&(context)->programs, &(context)->queues, &(context)->graphs               \
	}

struct context *context_create(const struct device *device, const struct build_cache *cache)
{
	struct context *context = g_new0(struct context, 1);
	struct entry **folders[] = FOLDERS(context);

	context->device = device;
	context->cache = cache;
	settings_init(&context->settings, &device->info);
	journal_init(&context->journal);
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		*folders[i] = entry_create(ENTRY_FOLDER, 0755, NULL, NULL);
	context->host_pool = pool_create(mapping_source(), &context->settings.host_pool);
	context->unnamed_queues = g_ptr_array_new_with_free_func((GDestroyNotify)queue_unref);
	return context;
}

void context_close(struct context *context)
{
	g_autoptr(GPtrArray) programs = entry_list(context->programs);

	context->closed = true;
	for (unsigned i = 0; i < programs->len; i++)
		program_remove(programs->pdata[i]);
	if (context->engine)
		engine_stop(context->engine, "the file system was unmounted");
}

void context_destroy(struct context *context)
{
	struct entry **folders[] = FOLDERS(context);

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		entry_unref(*folders[i]);
	g_ptr_array_unref(context->unnamed_queues);
	pool_destroy(context->host_pool);
	engine_unref(context->engine);
	journal_finish(&context->journal);
	g_free(context);
}

struct engine *context_live_engine(const struct context *context)
{
	return context->engine && !context->engine->end.code ? context->engine : NULL;
}

struct engine *context_engine(struct context *context, struct error *err)
{
	if (context->closed) {
		error_set(err, EIO, "the file system was unmounted");
		return NULL;
	}
	if (!context_live_engine(context)) {
		engine_unref(context->engine);
		context->engine =
			engine_start(context->device, &context->settings, &context->journal, err);
	}
	return context->engine ? engine_ref(context->engine) : NULL;
}

bool context_reaches_host(const struct context *context)
{
	return context->device->info.reaches_host && context->settings.memory != MEMORY_CL_MEM;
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
	engine_trim(engine, true);
	staging_trim(engine->staging);
	worker_await_posts(engine->worker);
}

bool context_set(struct context *context, const char *key, const char *value, struct error *err)
{
	struct engine *engine = context_live_engine(context);
	struct settings changed = context->settings;

	if (!settings_set(&changed, &context->device->info, key, value, err))
		return false;
	if (engine && changed.memory != context->settings.memory) {
		engine_trim(engine, true);
		if (engine->reserved)
			return fail(
				err, EBUSY,
				"the kind of memory cannot change while buffers hold any: remove "
				"them first");
	}
	context->settings = changed;
	pool_apply_limits(context->host_pool);
	if (engine)
		engine_trim(engine, false);
	return true;
}

void context_append_status(GString *text, const struct context *context)
{
	struct engine *engine = context->engine;
	g_autoptr(GString) kernels = g_string_new(NULL);

	if (engine && engine->faulted) {
		g_string_append(text, "faulted (");
		text_append_escaped(text, engine->end.text);
		g_string_append_c(text, ')');
	} else if (engine && scheduler_append_running(kernels, engine->scheduler)) {
		g_string_append(text, "busy running ");
		text_append_escaped(text, kernels->str);
	} else {
		g_string_append(text, "idle");
	}
	g_string_append_c(text, '\n');
}

static GString *current_output(struct context *context)
{
	if (context->engine)
		worker_collect_output(context->engine->worker);
	return context->journal.output;
}

void context_append_output(GString *text, struct context *context)
{
	GString *output = current_output(context);

	g_string_append_len(text, output->str, (gssize)output->len);
}

void context_clear_output(struct context *context)
{
	g_string_truncate(current_output(context), 0);
}
