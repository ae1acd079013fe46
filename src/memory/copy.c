#include "memory/copy.h"

#include "base/units.h"
#include "memory/host_buffer.h"
#include "memory/pump.h"
#include "memory/staging.h"

#include <inttypes.h>

/* Enough to keep both devices busy. */
#define CROSSING_TASKS 4

/* A copy between two engines. */
struct crossing {
	struct pump pump;
	struct span to, from; /* aliases */
};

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

/* Waits until commands can use both. */
static bool bind_both(struct buffer *a, struct buffer *b, struct error *err)
{
	while (!buffer_is_bound(a) || !buffer_is_bound(b))
		if (!buffer_bind(a, err) || !buffer_bind(b, err))
			return false;
	return true;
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
		AUTO(engine) engine = context_engine(to.buffer->context, err);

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

static bool copy_and_wait(struct span to, struct span from, uint64_t size, struct error *err)
{
	AUTO(queue) queue = queue_create();

	if (!engine_is_alive(to.storage->engine, err))
		return false;
	storage_copy(queue, to, from, size);
	return queue_await(queue, err);
}

/* Both engines have the stage, so each device moves the bytes once, and the host not at all. */
static bool cross_chunks(struct pump *pump, struct error *err)
{
	const struct crossing *crossing = (struct crossing *)pump;
	AUTO(stage) stage = stage_take(crossing->from.storage->engine, err);
	AUTO(storage)
	import = stage ? storage_import(crossing->to.storage->engine, stage->fd,
					stage->storage.capacity, err)
		       : NULL;
	uint64_t offset, size;

	while (import && pump_next(pump, import->capacity, &offset, &size)) {
		struct span to = crossing->to, from = crossing->from;

		to.offset += offset;
		from.offset += offset;
		if (!copy_and_wait((struct span){ &stage->storage, 0 }, from, size, err) ||
		    !copy_and_wait(to, (struct span){ import, 0 }, size, err))
			return false;
	}
	return import != NULL;
}

/* Both turns are added at one moment, so two such copies cannot wait for each other. */
static bool cross(struct queue *to_queue, struct span to, struct queue *from_queue,
		  struct span from, uint64_t size, struct error *err)
{
	AUTO(storage) target = storage_alias(to.storage);
	AUTO(storage) source = storage_alias(from.storage);
	struct batch *writing = storage_add_turn(to_queue, to.storage, true);
	struct batch *reading = storage_add_turn(from_queue, from.storage, false);
	struct crossing crossing = { { .size = size },
				     { target, to.offset },
				     { source, from.offset } };

	/* The target counts as written already, so this cannot be called off. */
	task_see_through();

	bool copied = turn_await(writing, err) && turn_await(reading, err) &&
		      pump_run(&crossing.pump, cross_chunks,
			       MIN(divide_up(size, 16 * MIB), CROSSING_TASKS), err);
	turn_end(reading, NULL);
	turn_end(writing, copied ? NULL : err);
	return copied;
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
static bool prepare_range(struct position to, struct position from, uint64_t *size,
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

bool buffer_copy_range(struct position to, struct position from, uint64_t *size, struct error *err)
{
	if (!prepare_range(to, from, size, err))
		return false;
	if (!*size)
		return true;

	bool crosses = to.buffer->context != from.buffer->context;
	AUTO(queue) queue = queue_create();
	AUTO(queue) from_queue = crosses ? queue_create() : queue_ref(queue);

	buffer_use(from.buffer, from_queue, from.offset + *size, false);
	buffer_overwrite(to.buffer, queue, to.offset, *size);
	if (crosses)
		return cross(queue, position_span(to), from_queue, position_span(from), *size, err);
	storage_copy(queue, position_span(to), position_span(from), *size);
	/* Host memory may be mapped, where nothing else would make its user wait. */
	return (to.buffer->type != &host_buffer && from.buffer->type != &host_buffer) ||
	       queue_await(queue, err);
}
