#include "command/recording.h"

#include <string.h>

/* A buffer or a program, as it was. Entries are only watched, so that memory can be freed. */
struct dependency {
	struct entry *entry;
	const struct part *part; /* of a program, for as long as its edition is the same */
	bool writes;
	struct state {
		uint64_t size; /* or the serial number of an edition */
		struct place place;
		uint64_t address; /* or the serial number of a module */
	} state;
};

struct recording {
	struct resource resource;
	char *title; /* a GRefString */
	GByteArray *commands;
	GHashTable *dependencies; /* by part, or else by entry */
	uint64_t started;	  /* by entry_clock() */
	bool given_up;

	struct engine *engine; /* that has the commands, as `handle` */
	uint64_t handle;
	struct lock lock;
};

static void dependency_destroy(void *dependency)
{
	entry_unwatch(((struct dependency *)dependency)->entry);
	g_free(dependency);
}

static void recording_destroy(struct resource *resource)
{
	struct recording *recording = (struct recording *)resource;

	if (recording->handle)
		worker_post(recording->engine->worker,
			    (struct call){ .kind = CALL_FORGET, .handle = recording->handle });
	engine_unref(recording->engine);
	g_hash_table_unref(recording->dependencies);
	g_byte_array_unref(recording->commands);
	g_ref_string_release(recording->title);
	g_free(recording);
}

struct recording *recording_start(struct queue *queue, const char *title)
{
	struct recording *recording = g_new0(struct recording, 1);

	resource_init(&recording->resource, recording_destroy);
	recording->title = g_ref_string_new(title);
	recording->commands = queue->tap = g_byte_array_new();
	recording->dependencies = g_hash_table_new_full(NULL, NULL, NULL, dependency_destroy);
	recording->started = entry_clock();
	return recording;
}

void recording_stop(struct queue *queue)
{
	queue->tap = NULL;
}

struct recording *recording_ref(struct recording *recording)
{
	resource_ref(&recording->resource);
	return recording;
}

void recording_unref(struct recording *recording)
{
	if (recording)
		resource_unref(&recording->resource);
}

void recording_give_up(struct recording *recording)
{
	if (recording)
		recording->given_up = true;
}

static void note(struct recording *recording, struct entry *entry, const struct part *part,
		 struct state state, bool writes)
{
	void *key = part ? (void *)part : entry;
	struct dependency *dependency = g_hash_table_lookup(recording->dependencies, key);

	if (!dependency) {
		dependency = g_new(struct dependency, 1);
		*dependency = (struct dependency){ entry_watch(entry), part, false, state };
		g_hash_table_insert(recording->dependencies, key, dependency);
	}
	dependency->writes |= writes;
	recording->given_up |= memcmp(&dependency->state, &state, sizeof(state)) != 0;
}

static struct state buffer_state(const struct buffer *buffer)
{
	const struct storage *storage = buffer->contents.storage;

	if (!buffer->contents.size || !storage)
		return (struct state){ .size = buffer->contents.size };
	return (struct state){ buffer->contents.size, storage->place, storage->address };
}

void recording_note_buffer(struct recording *recording, struct buffer *buffer, bool writes)
{
	if (recording)
		note(recording, buffer->entry, NULL, buffer_state(buffer), writes);
}

void recording_note_part(struct recording *recording, struct program *program,
			 const struct part *part, const struct module *module)
{
	if (recording)
		note(recording, program->entry, part,
		     (struct state){ .size = part->edition->serial, .address = module->serial },
		     false);
}

static bool is_unchanged(const struct dependency *dependency, uint64_t since)
{
	const struct entry *entry = dependency->entry;

	if (!entry_has_stayed(entry, since))
		return false;
	if (entry->kind == ENTRY_PROGRAM) {
		const struct program *program = entry->object;

		if (program->settled_edits != program->edits || !program->edition ||
		    program->edition->serial != dependency->state.size)
			return false;
		return dependency->part->module->serial == dependency->state.address &&
		       !dependency->part->module->engine->end.code;
	}

	struct state state = buffer_state(entry->object);
	return !buffer_is_lost(entry->object) && buffer_is_bound(entry->object) &&
	       !memcmp(&state, &dependency->state, sizeof(state));
}

bool recording_holds(const struct recording *recording)
{
	GHashTableIter iterator;
	void *dependency;

	if (recording->given_up || !recording->commands->len ||
	    (recording->engine && recording->engine->end.code))
		return false;
	g_hash_table_iter_init(&iterator, recording->dependencies);
	while (g_hash_table_iter_next(&iterator, NULL, &dependency))
		if (!is_unchanged(dependency, recording->started))
			return false;
	return true;
}

static bool send_commands(struct recording *recording, struct context *context, struct error *err)
{
	g_autoptr(GBytes) commands =
		g_bytes_new_static(recording->commands->data, recording->commands->len);
	AUTO(engine) engine = supervisor_engine(context->supervisor, err);
	struct answer answer;

	if (!engine ||
	    !engine_call_with(engine, (struct call){ .kind = CALL_RECORD }, commands, &answer, err))
		return false;
	recording->engine = g_steal_pointer(&engine);
	recording->handle = answer.handle;
	return true;
}

bool recording_prepare(struct recording *recording, struct context *context, struct error *err)
{
	lock_acquire(&recording->lock);
	bool prepared = recording->handle || send_commands(recording, context, err);
	lock_release(&recording->lock);
	return prepared;
}

void recording_replay(struct recording *recording, struct queue *queue, uint64_t count,
		      uint64_t line)
{
	const struct replay_command command = { { sizeof(command), COMMAND_REPLAY },
						recording->handle,
						count };
	g_autofree struct use *uses =
		g_new(struct use, g_hash_table_size(recording->dependencies) + 1);
	unsigned use_count = 0;
	GHashTableIter iterator;
	void *item;

	/* The driver's graph runs in one lane at a time. */
	uses[use_count++] = (struct use){ &recording->resource, true };
	g_hash_table_iter_init(&iterator, recording->dependencies);
	while (g_hash_table_iter_next(&iterator, NULL, &item)) {
		const struct dependency *dependency = item;
		struct buffer *buffer = dependency->entry->object;

		if (dependency->entry->kind == ENTRY_PROGRAM) {
			uses[use_count++] = module_use(dependency->part->module);
		} else if (buffer->contents.size) {
			buffer_use(buffer, queue, buffer->contents.size, dependency->writes);
			uses[use_count++] =
				storage_use(buffer->contents.storage, dependency->writes);
		}
	}
	queue_add(queue, recording->engine->scheduler, &command.head, uses, use_count,
		  &(struct origin){ recording->title, line });
}
