#include "memory/buffer.h"

#include "base/units.h"

#include <inttypes.h>

static void buffer_destroy(void *data)
{
	struct buffer *buffer = data;

	storage_unref(buffer->contents.storage);
	g_free(buffer);
}

struct entry *buffer_create(struct context *context, mode_t permissions)
{
	struct buffer *buffer = g_new0(struct buffer, 1);

	buffer->context = context;
	buffer->entry = entry_create(ENTRY_BUFFER, permissions, buffer, buffer_destroy);
	return buffer->entry;
}

bool buffer_is_lost(const struct buffer *buffer)
{
	const struct contents *contents = &buffer->contents;

	return contents->size && contents->storage->engine->end.code;
}

bool buffer_is_whole(const struct buffer *buffer, struct error *err)
{
	return !buffer_is_lost(buffer) ||
	       fail(err, EIO, "the contents of %s were lost when %s",
		    buffer->entry->name ? buffer->entry->name : "the buffer",
		    buffer->contents.storage->engine->end.text);
}

void buffer_touch(struct buffer *buffer)
{
	buffer->version++;
	entry_touch(buffer->entry);
}

static uint64_t capacity(const struct buffer *buffer)
{
	const struct storage *storage = buffer->contents.storage;

	return storage && !storage->engine->end.code ? storage->capacity : 0;
}

/* Waits. Moves the buffer to new storage of `size` bytes, if that still makes sense by then. */
static bool move(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct contents *contents = &buffer->contents;
	bool grows = size > capacity(buffer);
	AUTO(engine) engine = context_engine(buffer->context, err);
	AUTO(storage)
	storage = engine ? storage_allocate(engine, size, buffer->alignment, err) : NULL;

	if (!storage || !engine_is_alive(engine, err) || !buffer_is_whole(buffer, err))
		return false;
	if (grows ? storage->capacity <= capacity(buffer)
		  : storage->capacity < contents->size || contents->address_known)
		return true;

	if (contents->written) {
		AUTO(queue) queue = queue_create();

		storage_copy(queue, (struct span){ storage, 0 }, buffer_span(buffer, 0),
			     contents->written);
	}
	storage_unref(contents->storage);
	contents->storage = g_steal_pointer(&storage);
	contents->address_known = false;
	return true;
}

static void note_roomy(struct entry *entry, void *roomy)
{
	const struct buffer *buffer = entry->object;
	uint64_t size = buffer->contents.size;

	if (size && !buffer->contents.address_known && capacity(buffer) > size + size / 4 + MIB)
		g_ptr_array_add(roomy, entry_ref(entry));
}

/* Waits. Takes back the room that other buffers were given to grow in. Returns whether any was. */
static bool tighten_others(const struct buffer *buffer)
{
	g_autoptr(GPtrArray) roomy = g_ptr_array_new_with_free_func((GDestroyNotify)entry_unref);
	struct error ignored;
	bool any = false;

	entry_walk(buffer->context->buffers, note_roomy, roomy);
	for (unsigned i = 0; i < roomy->len; i++) {
		struct buffer *other = ((struct entry *)roomy->pdata[i])->object;

		if (other != buffer && other->contents.size)
			any |= move(other, other->contents.size, &ignored);
	}
	return any;
}

bool buffer_reserve(struct buffer *buffer, uint64_t size, bool more_to_come, struct error *err)
{
	if (size > MAX_BUFFER_SIZE)
		return fail(err, EFBIG, "a buffer may have at most %" PRIu64 " bytes",
			    MAX_BUFFER_SIZE);

	/* Doubling keeps the copies of a long stream in proportion to its size. */
	uint64_t extra = more_to_come && capacity(buffer) ? size : 0;
	bool tightened = false;

	while (size > capacity(buffer)) {
		if (!buffer_is_whole(buffer, err))
			return false;
		if (move(buffer, MAX(size, MIN(2 * capacity(buffer), size + extra)), err))
			continue;
		if (err->code != ENOSPC || (!extra && (tightened || !tighten_others(buffer))))
			return false;
		tightened |= !extra;
		extra = extra > MIB ? extra / 2 : 0;
	}
	return true;
}

bool buffer_resize(struct buffer *buffer, uint64_t size, struct error *err)
{
	struct contents *contents = &buffer->contents;
	struct error ignored;

	if (!size) {
		storage_unref(contents->storage);
		*contents = (struct contents){ 0 };
		buffer_touch(buffer);
		return true;
	}
	if (!buffer_is_whole(buffer, err) || !buffer_reserve(buffer, size, false, err) ||
	    !task_is_wanted(err))
		return false;

	bool shrinks = size < contents->size;
	contents->size = size;
	contents->written = MIN(contents->written, size);
	buffer_touch(buffer);
	if (shrinks && capacity(buffer) > 2 * size + MIB) {
		contents->address_known = false;
		move(buffer, size, &ignored);
	}
	return true;
}

void buffer_swap(struct buffer *a, struct buffer *b)
{
	struct contents contents = a->contents;

	a->contents = b->contents;
	b->contents = contents;
	buffer_touch(a);
	buffer_touch(b);
}

void buffer_materialize(struct buffer *buffer, struct queue *queue, uint64_t end)
{
	struct contents *contents = &buffer->contents;

	if (end <= contents->written)
		return;
	storage_zero(queue, buffer_span(buffer, contents->written), end - contents->written);
	contents->written = end;
}

void buffer_overwrite(struct buffer *buffer, struct queue *queue, uint64_t offset, uint64_t size)
{
	struct contents *contents = &buffer->contents;

	buffer_materialize(buffer, queue, offset);
	contents->written = MAX(contents->written, offset + size);
	contents->size = MAX(contents->size, offset + size);
	buffer_touch(buffer);
}
