#include "memory/holdings.h"

#include "base/words.h"
#include "engine/exports.h"
#include "engine/textures.h"
#include "memory/host_buffer.h"
#include "memory/names.h"

#include <inttypes.h>

static struct holding *holding_create(struct buffer *buffer, pid_t client, enum export_kind memory)
{
	struct holding *holding = g_new(struct holding, 1);
	const struct array_type *array = buffer_array(buffer);

	*holding = (struct holding){
		.space = space_ref(buffer->space),
		.link.data = holding,
		.client = client,
		.path = buffer_path(buffer),
		.array = array ? *array : array_type_of_list(SCALAR_U8, buffer->contents.size),
		.memory = memory,
		.entry = entry_watch(buffer->entry),
	};
	g_queue_push_tail_link(&buffer->space->holdings, &holding->link);
	buffer_renew_version(buffer);
	return holding;
}

static void holding_destroy(struct holding *holding)
{
	if (holding->entry->references)
		buffer_renew_version(holding->entry->object);
	g_queue_unlink(&holding->space->holdings, &holding->link);
	storage_unref(holding->storage);
	entry_unref(holding->host);
	entry_unwatch(holding->entry);
	space_unref(holding->space);
	g_free(holding->path);
	g_free(holding);
}

static bool fail_to_export(const struct supervisor *supervisor, struct error *err)
{
	const GPtrArray *devices = supervisor->device->all;

	error_set(err, ENOTSUP, "%s cannot export %s memory; host/ attaches on every device",
		  supervisor->device->directory, memory_model_names[supervisor->settings.memory]);
	for (unsigned i = 0; i < devices->len; i++) {
		const struct device *device = devices->pdata[i];

		for (int model = 0; model < MEMORY_MODEL_COUNT; model++)
			if (device->info.memory_models & 1U << model &&
			    device->info.memory_capabilities[model].exports)
				error_append(err, ", and buffers/ on %s with %s memory",
					     device->directory, memory_model_names[model]);
	}
	return false;
}

static WAITS bool make_exportable(struct buffer *buffer, struct error *err)
{
	while (buffer_is_whole(buffer, err)) {
		if (!buffer->contents.size || buffer->contents.storage->is_exportable)
			return true;
		if (buffer_is_pinned(buffer))
			return fail(err, EBUSY, "it is lent, and only its lender can share it");
		if (!supervisor_capabilities(buffer->space->supervisor)->exports)
			return fail_to_export(buffer->space->supervisor, err);
		if (!pooled_buffer_move_apart(buffer, err))
			return false;
	}
	return false;
}

/* The client sees the whole region, which may hold what an earlier buffer has left. */
static void zero_unwritten(struct buffer *buffer)
{
	AUTO(queue) queue = queue_create(QUEUE_INTERNAL);
	const struct contents *contents = &buffer->contents;

	buffer_use(buffer, queue, contents->size, false);
	if (!contents->storage->was_pinned && contents->storage->capacity > contents->size)
		storage_zero(queue, buffer_span(buffer, contents->size),
			     contents->storage->capacity - contents->size);
}

WAITS struct holding *holding_attach(struct buffer *buffer, pid_t client, struct error *err)
{
	bool is_host = buffer->type == &host_buffer;

	if (is_host ? host_buffer_descriptor(buffer, err) < 0 : !make_exportable(buffer, err))
		return NULL;

	enum export_kind kind = supervisor_capabilities(buffer->space->supervisor)->exports;
	struct holding *holding =
		holding_create(buffer, client, is_host || !kind ? EXPORT_HOST : kind);
	if (buffer->contents.size && is_host) {
		holding->host = entry_ref(buffer->entry);
		buffer->pins++;
	} else if (buffer->contents.size) {
		zero_unwritten(buffer);
		holding->storage = storage_ref(buffer->contents.storage);
		storage_pin(holding->storage);
	}
	return holding;
}

WAITS GArray *holding_export(struct holding *holding, uint64_t *offset, struct error *err)
{
	struct buffer *buffer = holding->entry->object;
	AUTO(storage)
	storage = buffer->contents.storage ? storage_ref(buffer->contents.storage) : NULL;

	if ((storage && !resource_await(storage_use(storage, false), err)) ||
	    !buffer_is_whole(buffer, err))
		return NULL;
	if (holding->storage && holding->storage != buffer->contents.storage) {
		error_set(err, EIO, "its contents were replaced meanwhile");
		return NULL;
	}
	*offset = holding->storage ? holding->storage->place.offset : 0;
	if (holding->storage)
		return storage_export(holding->storage, err);

	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct exported_piece));
	if (holding->host) {
		struct exported_piece piece = { host_buffer_descriptor(buffer, err),
						array_size(&holding->array) };

		if (piece.fd < 0)
			return NULL;
		g_array_append_val(pieces, piece);
	}
	return g_steal_pointer(&pieces);
}

uint64_t holding_extent(const struct holding *holding)
{
	return holding->storage ? holding->storage->region_end : array_size(&holding->array);
}

void holding_detach(struct holding *holding)
{
	if (holding->host)
		((struct buffer *)holding->host->object)->pins--;
	if (holding->storage)
		storage_unpin(holding->storage);
	holding_destroy(holding);
}

static bool can_take_loan(struct memory_space *space, struct entry *folder, const char *name,
			  struct error *err)
{
	if (!supervisor_is_open(space->supervisor, err))
		return false;
	if (folder->removed)
		return fail(err, ENOENT, "the directory was removed");
	if (entry_root(folder) != space->buffers)
		return fail(err, EINVAL, "lent memory gets a name in buffers/");
	return name_suits_buffer(folder, name, err) &&
	       (entry_child(folder, name) || entry_has_room(folder, NULL, err));
}

WAITS struct holding *holding_borrow(struct memory_space *space, struct entry *folder,
				     const char *name, const struct array_type *array,
				     const struct lent_memory *loan, int fd, pid_t client,
				     struct error *err)
{
	uint64_t size = array_size(array);
	AUTO(engine)
	engine = can_take_loan(space, folder, name, err) ? supervisor_engine(space->supervisor, err)
							 : NULL;
	AUTO(storage) storage = engine ? storage_borrow(engine, loan, fd, size, err) : NULL;

	if (!storage || !can_take_loan(space, folder, name, err) || !task_is_wanted(err))
		return NULL;

	AUTO(entry) entry = buffer_create(space, &device_buffer, 0644);
	struct buffer *buffer = entry->object;
	buffer->contents = (struct contents){ storage_ref(storage), size, size };
	buffer_set_array(buffer, array);
	entry_link(folder, name, entry);

	struct holding *holding = holding_create(buffer, client, loan->kind);
	holding->is_loan = true;
	holding->storage = g_steal_pointer(&storage);
	return holding;
}

WAITS void holding_give_back(struct holding *holding, bool was_asked)
{
	AUTO(engine) engine = engine_ref(holding->storage->engine);
	AUTO(entry) entry = holding->entry->references ? entry_ref(holding->entry) : NULL;
	struct buffer *buffer = entry ? entry->object : NULL;
	struct storage *storage = holding->storage;
	const char *why = was_asked ? "their lender took them back" : "their lender ended";
	struct error unwanted;

	/* The commands so far still run, and the memory goes when they have. */
	if (buffer && buffer->contents.storage == storage) {
		storage_unref(storage);
		buffer->contents.storage = storage_lost(engine, why);
		buffer_touch(buffer);
		if (was_asked && !entry->removed)
			entry_remove(entry);
	}
	if (was_asked)
		resource_await(storage_use(storage, true), &unwanted);
	storage->resource.lost = why;
	textures_drop(storage);
	holding_destroy(holding);
	if (was_asked && engine->end.code)
		engine_await_departure(engine, &unwanted);
	else if (was_asked)
		worker_await_posts(engine->worker, 0);
}

void holdings_append_report(GString *text, const struct memory_space *space)
{
	if (space->holdings.length)
		g_string_append_printf(text, "\n%14s %9s %8s  %s\n", "size", "process", "has",
				       "buffer");
	for (const GList *link = space->holdings.head; link; link = link->next) {
		const struct holding *holding = link->data;

		g_string_append_printf(text, "%14" PRIu64 " %9d %8s  ", array_size(&holding->array),
				       holding->client, holding->is_loan ? "lent" : "attached");
		text_append_escaped(text, holding->path);
		g_string_append(text, holding->entry->removed ? " (removed)\n" : "\n");
	}
}
