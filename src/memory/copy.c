#include "memory/copy.h"

#include "memory/reader.h"
#include "memory/upload.h"

#include <inttypes.h>

/* So that a copy through the host can be interrupted, and shows progress. */
#define HOST_COPY_STEP (64 * MIB)

bool position_has(struct position position, uint64_t size, struct error *err)
{
	uint64_t total = position.buffer->contents.size;
	const char *name = position.buffer->entry->name;

	if (position.offset > total)
		return fail(err, EINVAL,
			    "offset %" PRIu64 " is past the end of %s, which has %" PRIu64 " bytes",
			    position.offset, name, total);
	if (size > total - position.offset)
		return fail(err, EINVAL,
			    "%" PRIu64 " bytes from offset %" PRIu64
			    " go past the end of %s, which has %" PRIu64,
			    size, position.offset, name, total);
	return buffer_is_whole(position.buffer, err);
}

static struct span position_span(struct position position)
{
	return buffer_span(position.buffer, position.offset);
}

bool buffer_copy(struct queue *queue, struct position to, struct position from, uint64_t size,
		 struct error *err)
{
	AUTO(storage) between = NULL;

	if (!position_has(from, size, err) || !position_has(to, size, err))
		return false;
	if (!size)
		return true;
	if (to.buffer == from.buffer && to.offset < from.offset + size &&
	    from.offset < to.offset + size) {
		AUTO(engine) engine = engine_ref(to.buffer->contents.storage->engine);

		between = storage_allocate(engine, size, 0, err);
		if (!between || !engine_is_alive(engine, err) || !position_has(from, size, err) ||
		    !position_has(to, size, err))
			return false;
	}

	struct span source = position_span(from);
	buffer_materialize(from.buffer, queue, from.offset + size);
	buffer_materialize(to.buffer, queue, to.offset + size);
	buffer_touch(to.buffer);
	if (between) {
		storage_copy(queue, (struct span){ between, 0 }, source, size);
		source = (struct span){ between, 0 };
	}
	storage_copy(queue, position_span(to), source, size);
	return true;
}

static uint64_t available(struct position from)
{
	return from.buffer->contents.size - MIN(from.offset, from.buffer->contents.size);
}

static bool copy_through_host(struct position to, struct position from, uint64_t *size,
			      struct error *err)
{
	AUTO(reader) reader = reader_create(from.buffer);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	uint64_t wanted = MIN(*size, HOST_COPY_STEP);

	for (*size = 0; *size < wanted; *size += bytes->len) {
		g_byte_array_set_size(bytes, 0);
		if (!reader_append(reader, from.offset + *size, wanted - *size, bytes, err) ||
		    !buffer_write(to.buffer, to.offset + *size, bytes->data, bytes->len, NULL, err))
			return false;
		if (!bytes->len)
			break;
	}
	return true;
}

bool buffer_copy_range(struct position to, struct position from, uint64_t *size, struct error *err)
{
	/* The kernel cuts a copy of a whole large file into pieces. The rest will follow. */
	uint64_t expected = *size >= GIB ? available(from) : MIN(*size, available(from));

	if (!buffer_is_whole(from.buffer, err) || !buffer_is_whole(to.buffer, err) ||
	    (expected && !buffer_reserve(to.buffer, to.offset + expected, true, err)) ||
	    !buffer_is_whole(from.buffer, err) || !task_is_wanted(err))
		return false;

	*size = MIN(*size, MIN(expected, available(from)));
	if (!*size)
		return true;
	if (to.buffer->context != from.buffer->context)
		return copy_through_host(to, from, size, err);

	AUTO(queue) queue = queue_create();
	buffer_materialize(from.buffer, queue, from.offset + *size);
	buffer_overwrite(to.buffer, queue, to.offset, *size);
	storage_copy(queue, position_span(to), position_span(from), *size);
	return true;
}
