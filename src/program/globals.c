#include "program/globals.h"

#include "memory/buffer.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

struct global_state {
	struct program *program; /* there for as long as the buffer has its name */
	char *symbol;
};

struct global_storage {
	struct storage storage;
	struct module *module;
};

static bool reserve(struct buffer *buffer, uint64_t size, G_GNUC_UNUSED bool more_to_come,
		    struct error *err)
{
	return size <= buffer->contents.size ||
	       fail(err, EFBIG, "this global has %" PRIu64 " bytes, and cannot grow",
		    buffer->contents.size);
}

/* `>` asks for a size of 0, and then writes from the start. */
static bool resize(struct buffer *buffer, uint64_t size, struct error *err)
{
	return reserve(buffer, size, false, err);
}

static bool is_bound(const struct buffer *buffer)
{
	return storage_is_alive(buffer->contents.storage) && !buffer->entry->removed;
}

static void release_storage(struct resource *resource)
{
	struct global_storage *global = (struct global_storage *)resource;

	module_unref(global->module);
	engine_unref(global->storage.engine);
	g_free(global);
}

static bool bind(struct buffer *buffer, struct error *err)
{
	const struct global_state *state = buffer->state;
	struct answer answer;

	if (buffer->entry->removed)
		return fail(err, EIO, "the program of %s has changed since it was opened",
			    buffer->entry->name);

	AUTO(module) module = program_module(state->program, err);
	if (!module || !module_look_up(module, CALL_GLOBAL, state->symbol, &answer, err))
		return false;

	struct global_storage *global = g_new(struct global_storage, 1);
	*global = (struct global_storage){ { .place.region = answer.handle,
					     .address = answer.address,
					     .capacity = buffer->contents.size },
					   module_ref(module) };
	storage_init(&global->storage, module->engine, release_storage);
	global->storage.order = &module->resource; /* as every launch of the program is */
	storage_unref(buffer->contents.storage);
	buffer->contents.storage = &global->storage;
	return true;
}

static void finish(struct buffer *buffer)
{
	struct global_state *state = buffer->state;

	g_free(state->symbol);
	g_free(state);
}

static const struct buffer_type global_buffer = { false, reserve, resize, is_bound, bind, finish };

void globals_renew(struct program *program)
{
	g_autoptr(GPtrArray) old = entry_list(program->globals);

	for (unsigned i = 0; i < old->len; i++)
		entry_remove(old->pdata[i]);
	for (unsigned i = 0; program->binary && i < program->binary->globals->len; i++) {
		const struct global *global = program->binary->globals->pdata[i];
		struct global_state state = { program, g_strdup(global->symbol) };
		AUTO(entry) entry = buffer_create(program->context, &global_buffer, 0644);
		struct buffer *buffer = entry->object;

		buffer->state = g_memdup2(&state, sizeof(state));
		buffer->contents.size = buffer->contents.written = global->size;
		if (strlen(global->name) <= NAME_MAX && !strchr(global->name, '/'))
			entry_link(program->globals, global->name, entry);
	}
}
