#include "memory/host_buffer.h"

#include "base/memfd.h"
#include "memory/mapping.h"

#include <string.h>

struct host_state {
	struct block block; /* of the host pool; without a slab until the buffer needs memory */
	struct storage *shadow;
	struct lock lock; /* held while the server uses the memory, or changes where it is */
};

/* The lock, and a turn if commands can reach the memory. */
struct access {
	struct host_state *state;
	struct batch *turn;
};

static void leave(struct access *access)
{
	turn_end(access->turn, NULL);
	if (access->state)
		lock_release(&access->state->lock);
}

typedef struct access owned_access;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_access, leave)

static struct host_state *state_of(struct buffer *buffer)
{
	if (!buffer->state)
		buffer->state = g_new0(struct host_state, 1);
	return buffer->state;
}

static struct mapping *mapping_of(const struct buffer *buffer)
{
	const struct host_state *state = buffer->state;

	return state ? block_mapping(&state->block) : NULL;
}

static void lock(struct access *access, struct buffer *buffer)
{
	access->state = state_of(buffer);
	lock_acquire(&access->state->lock);
}

/* Waits for the commands so far, whatever becomes of them, and holds later ones back. */
static bool enter(struct access *access, struct buffer *buffer, bool writes, struct error *err)
{
	lock(access, buffer);
	if (storage_is_alive(buffer->contents.storage)) {
		AUTO(queue) queue = queue_create();

		queue->spoils_nothing = true;
		access->turn = storage_add_turn(queue, buffer->contents.storage, writes);
		turn_await(access->turn, err);
	}
	return task_is_wanted(err);
}

static bool take_memory(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct host_state *state = buffer->state;

	if (!pool_allocate(buffer->context->host_pool, MAX(size, 1), &state->block, err))
		return false;

	struct mapping *mapping = mapping_of(buffer);
	AUTO(storage) import = g_steal_pointer(&mapping->import);
	mapping_clear(mapping, 0, storage_is_alive(import));
	buffer->contents.storage = g_steal_pointer(&import);
	return true;
}

/* With the lock held. */
static bool make_room(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct host_state *state = buffer->state;
	struct pool *pool = buffer->context->host_pool;

	if (!state->block.slab && !take_memory(buffer, size, err))
		return false;

	if (!mapping_extend(mapping_of(buffer), size, err)) {
		pool_trim(pool);
		if (!mapping_extend(mapping_of(buffer), size, err))
			return false;
	}
	if (size > state->block.size &&
	    !pool_grow(pool, &state->block, MAX(size, state->block.size + state->block.size / 8),
		       err))
		return false;
	mapping_of(buffer)->dirty = MAX(mapping_of(buffer)->dirty, size);
	return true;
}

/* With a turn. What a mapping stored past the end does not count. */
static bool extend(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct contents *contents = &buffer->contents;
	struct mapping *mapping = mapping_of(buffer);

	if (size <= contents->size)
		return true;

	uint64_t reachable = mapping && mapping->exposed ? MIN(size, mapping->file_size) : 0;
	if (!make_room(buffer, size, err))
		return false;
	mapping_clear_range(mapping_of(buffer), contents->size, reachable,
			    storage_is_alive(contents->storage));
	contents->size = contents->written = size;
	return true;
}

static bool reserve(struct buffer *buffer, uint64_t size, G_GNUC_UNUSED bool more_to_come,
		    struct error *err)
{
	g_auto(owned_access) access = { 0 };

	lock(&access, buffer);
	return make_room(buffer, size, err);
}

static bool resize(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct contents *contents = &buffer->contents;
	g_auto(owned_access) access = { 0 };

	if (!enter(&access, buffer, true, err) || (size && !buffer_is_whole(buffer, err)) ||
	    !extend(buffer, size, err))
		return false;
	buffer_touch(buffer);
	if (size == contents->size)
		return true;

	contents->size = contents->written = size;
	contents->seen = UNSEEN;
	mapping_clear(mapping_of(buffer), size, storage_is_alive(contents->storage));
	if (contents->storage)
		contents->storage->resource.spoiled = false;
	return true;
}

static bool is_bound(const struct buffer *buffer)
{
	const struct storage *storage = buffer->contents.storage;
	const struct mapping *mapping = mapping_of(buffer);

	return !mapping || !mapping->dirty ||
	       (storage_is_alive(storage) && storage->capacity >= mapping->dirty);
}

static bool bind(struct buffer *buffer, struct error *err)
{
	g_auto(owned_access) access = { 0 };

	if (!enter(&access, buffer, true, err) || !buffer_is_whole(buffer, err))
		return false;
	if (is_bound(buffer))
		return true;

	AUTO(engine) engine = context_engine(buffer->context, err);
	const struct mapping *mapping = mapping_of(buffer);
	struct storage *import =
		engine ? storage_import(engine, mapping->fd, mapping->file_size, err) : NULL;
	if (!import)
		return false;

	/* Commands that came for the old storage meanwhile must stay ahead of those for the new. */
	turn_end(g_steal_pointer(&access.turn), NULL);
	while (storage_is_alive(buffer->contents.storage) &&
	       resource_is_busy(storage_use(buffer->contents.storage, true))) {
		if (!resource_await(storage_use(buffer->contents.storage, true), err)) {
			storage_unref(import);
			return false;
		}
	}
	import->resource.can_spoil = true;
	import->capacity = MIN(import->capacity, mapping->file_size); /* if exposed meanwhile */
	import->resource.spoiled = buffer_is_lost(buffer);
	storage_unref(buffer->contents.storage);
	buffer->contents.storage = import;
	return true;
}

static void finish(struct buffer *buffer)
{
	g_autofree struct host_state *state = buffer->state;
	struct storage *import = buffer->contents.storage;
	struct mapping *mapping = mapping_of(buffer);

	if (!mapping)
		return;
	storage_unref(state->shadow);
	/* The worker has a mapping of its own, for the commands that still use it. */
	if (mapping->exposed ||
	    (import && (import->resource.references > 1 || import->resource.spoiled))) {
		pool_discard(buffer->context->host_pool, &state->block);
		return;
	}
	mapping->import = g_steal_pointer(&buffer->contents.storage);
	pool_free(buffer->context->host_pool, &state->block);
}

const struct buffer_type host_buffer = { false, reserve, resize, is_bound, bind, finish };

bool host_buffer_write(struct buffer *buffer, uint64_t offset, const void *data, size_t size,
		       struct error *err)
{
	g_auto(owned_access) access = { 0 };

	if (!enter(&access, buffer, true, err) || !buffer_is_whole(buffer, err))
		return false;
	if (offset == AT_END)
		offset = buffer->contents.size;
	if (!extend(buffer, offset + size, err))
		return false;
	buffer_touch(buffer);
	/* Cheaper than a page fault for each page of the mapping. */
	return write_exactly(mapping_of(buffer)->fd, data, size, (off_t)offset, err);
}

bool host_buffer_read(struct buffer *buffer, uint64_t offset, size_t size, reader_sink *sink,
		      void *data, struct error *err)
{
	g_auto(owned_access) access = { 0 };

	if (!enter(&access, buffer, false, err) || !buffer_is_whole(buffer, err))
		return false;
	if (offset < buffer->contents.size)
		sink(&(struct iovec){ mapping_of(buffer)->memory + offset,
				      MIN(size, buffer->contents.size - offset) },
		     1, data);
	else
		sink(NULL, 0, data);
	return true;
}

bool host_buffer_expose(struct buffer *buffer, GString *path, struct error *err)
{
	/* Whoever holds the lock may be waiting for a kernel, but not while there are no bytes. */
	if (!buffer->contents.size && !reserve(buffer, 0, false, err))
		return false;

	struct storage *import = buffer->contents.storage;
	struct mapping *mapping = mapping_of(buffer);
	if (!mapping_expose(mapping, err))
		return false;
	/* Pages that were cut off stay pinned, but are the file's no more. */
	if (import)
		import->capacity = MIN(import->capacity, mapping->file_size);
	g_string_append_printf(path, "/proc/%d/fd/%d", getpid(), mapping->fd);
	return true;
}

struct storage *buffer_shadow(const struct buffer *buffer)
{
	const struct host_state *state = buffer->state;

	return buffer->type == &host_buffer && state && !context_reaches_host(buffer->context)
		       ? state->shadow
		       : NULL;
}

bool buffer_lacks_shadow(const struct buffer *buffer)
{
	const struct storage *shadow = buffer_shadow(buffer);

	return buffer->type == &host_buffer && buffer->contents.size &&
	       !context_reaches_host(buffer->context) &&
	       (!storage_is_alive(shadow) || shadow->capacity < buffer->contents.size ||
		(buffer->context->settings.check && !shadow->guarded));
}

bool host_buffer_make_shadow(struct buffer *buffer, struct error *err)
{
	AUTO(entry) held = entry_ref(buffer->entry);
	AUTO(engine) engine = context_engine(buffer->context, err);
	struct host_state *state = buffer->state;
	struct storage *shadow =
		engine ? storage_allocate(engine, engine->device_pool, buffer->contents.size,
					  buffer->alignment, err)
		       : NULL;

	if (!shadow)
		return false;
	shadow->resource.can_spoil = false;
	storage_unref(state->shadow);
	state->shadow = shadow;
	return true;
}
