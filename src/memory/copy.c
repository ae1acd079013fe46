#include "memory/copy.h"

#include "base/units.h"

#include "memory/peer_copy.h"

#include <inttypes.h>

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

bool position_is_aligned(struct position position, unsigned size, struct error *err)
{
	const struct buffer *buffer = position.buffer;

	return !buffer_is_pinned(buffer) || !buffer->contents.storage ||
	       !(span_place(position_span(position)).offset % size) ||
	       fail(err, EINVAL, "the lent memory of %s is not aligned to the value's %u bytes",
		    buffer->entry->name, size);
}

/* Waits until commands can use both. */
static WAITS bool bind_both(struct buffer *a, struct buffer *b, struct error *err)
{
	while (!buffer_is_bound(a) || !buffer_is_bound(b))
		if (!buffer_bind(a, err) || !buffer_bind(b, err))
			return false;
	return true;
}

WAITS bool buffer_copy(struct queue *queue, struct position to, struct position from, uint64_t size,
		       struct error *err)
{
	AUTO(storage) between = NULL;

	if (!position_has(from, size, err) || !position_has(to, size, err))
		return false;
	if (!size)
		return true;
	if (to.buffer == from.buffer && to.offset < from.offset + size &&
	    from.offset < to.offset + size) {
		AUTO(engine) engine = supervisor_engine(to.buffer->space->supervisor, err);

		between =
			engine ? storage_allocate(engine, engine->device_pool, size, 0, err) : NULL;
		if (!between)
			return false;
	}
	if (!bind_both(to.buffer, from.buffer, err) ||
	    (between && !engine_is_alive(between->engine, err)) || !position_has(from, size, err) ||
	    !position_has(to, size, err))
		return false;

	struct span source = position_span(from);
	buffer_use(from.buffer, queue, from.offset + size, false);
	buffer_use(to.buffer, queue, to.offset + size, true);
	if (between) {
		storage_copy(queue, (struct span){ between, 0 }, source, size);
		source = (struct span){ between, 0 };
	}
	storage_copy(queue, position_span(to), source, size);
	return true;
}

bool buffer_update_device_copy(const struct buffer *buffer, struct queue *queue, bool back)
{
	struct span own = buffer_span(buffer, 0), copy = { buffer_kernel_storage(buffer), 0 };

	if (copy.storage != own.storage)
		storage_copy(queue, back ? own : copy, back ? copy : own, buffer->contents.size);
	return copy.storage != own.storage;
}

static uint64_t available(struct position from)
{
	return from.buffer->contents.size - MIN(from.offset, from.buffer->contents.size);
}

static bool has_room(struct position to, uint64_t size)
{
	const struct storage *storage = to.buffer->contents.storage;

	return storage_is_alive(storage) && to.offset + size <= storage->capacity;
}

/* Waits until there is room for `*size` bytes, and cuts that to what the source has by then. */
static WAITS bool prepare_range(struct position to, struct position from, uint64_t *size,
				struct error *err)
{
	uint64_t asked = *size;

	do {
		/* The kernel cuts a copy of a whole large file into pieces. The rest will follow.
		 */
		uint64_t expected = asked >= GIB ? available(from) : MIN(asked, available(from));

		if (!buffer_is_whole(from.buffer, err) ||
		    (expected && (!buffer_reserve(to.buffer, to.offset + expected, true, err) ||
				  !bind_both(to.buffer, from.buffer, err))))
			return false;
		*size = MIN(asked, MIN(expected, available(from)));
	} while (*size && !has_room(to, *size));
	return buffer_is_whole(from.buffer, err) && buffer_is_whole(to.buffer, err) &&
	       task_is_wanted(err);
}

/* So that the target is not held while another context's kernel runs, or fails. */
static WAITS bool await_writers(const struct buffer *source, struct error *err)
{
	AUTO(storage)
	storage = source->contents.storage ? storage_ref(source->contents.storage) : NULL;

	return !storage || storage_await_launches(storage, false, err);
}

/* As prepare_range(), between contexts. It starts again if the source moves meanwhile. */
static WAITS struct peer_copy *prepare_crossing(struct position to, struct position from,
						uint64_t *size, struct error *err)
{
	while (await_writers(from.buffer, err)) {
		AUTO(peer_copy)
		peer_copy = peer_copy_create(
			to.buffer->space->supervisor, from.buffer->space->supervisor,
			from.buffer->contents.storage, CLAMP(available(from), 1, *size), err);

		if (!peer_copy || !prepare_range(to, from, size, err) ||
		    !peer_copy_is_alive(peer_copy, err))
			break;
		if (!*size ||
		    peer_copy_reaches(peer_copy, buffer_span(from.buffer, from.offset + *size)))
			return g_steal_pointer(&peer_copy);
	}
	return NULL;
}

WAITS bool buffer_copy_range(struct position to, struct position from, uint64_t *size,
			     struct error *err)
{
	bool crosses = to.buffer->space != from.buffer->space;

	if (!available(from) || !*size) {
		*size = 0;
		return buffer_is_whole(from.buffer, err) && buffer_is_whole(to.buffer, err);
	}

	AUTO(peer_copy) peer_copy = crosses ? prepare_crossing(to, from, size, err) : NULL;
	if (crosses ? !peer_copy : !prepare_range(to, from, size, err))
		return false;
	if (!*size)
		return true;

	AUTO(queue) queue = queue_create(QUEUE_INTERNAL);
	AUTO(queue) from_queue = crosses ? queue_create(QUEUE_INTERNAL) : queue_ref(queue);

	buffer_use(from.buffer, from_queue, from.offset + *size, false);

	uint64_t held = to.buffer->type->needs_zeroing
				? CLAMP(to.buffer->contents.written, to.offset, to.offset + *size) -
					  to.offset
				: *size;
	buffer_overwrite(to.buffer, queue, to.offset, *size);
	if (crosses)
		return peer_copy_run(peer_copy, queue, position_span(to), from_queue,
				     position_span(from), *size, held, err);
	storage_copy(queue, position_span(to), position_span(from), *size);
	/* Nothing would make a process that has mapped the memory wait for the copy. */
	return (!buffer_is_mapped(to.buffer) && !buffer_is_mapped(from.buffer)) ||
	       queue_await(queue, err);
}
