#include "command/guards.h"

#include "memory/host_buffer.h"
#include "memory/names.h"

#include <inttypes.h>

/*
 * As a float a mark is tiny, so that adding to it shows. Neighbouring arguments have different
 * ones, so that copying from one overrun to the next shows too.
 */
#define FIRST_MARK 0xa5
#define MARK_KINDS 4

struct guarded {
	char *name;
	struct storage *storage;
	uint64_t size;
	uint8_t mark;
};

struct guards {
	struct entry
		*copies; /* a host buffer: for each buffer, the guard before and the one after */
	GArray *list;	 /* struct guarded */
};

struct inspection {
	const struct guarded *guarded;
	struct error *err;
	bool intact;
};

static void clear_guarded(void *data)
{
	struct guarded *guarded = data;

	storage_unref(guarded->storage);
	g_free(guarded->name);
}

struct guards *guards_create(struct context *context, unsigned most, struct error *err)
{
	AUTO(entry) copies = buffer_create(context->space, &host_buffer, 0);

	if (!buffer_resize(copies->object, 2 * GUARD_BYTES * most, err) ||
	    !buffer_bind(copies->object, err))
		return NULL;

	struct guards guards = { g_steal_pointer(&copies),
				 g_array_new(FALSE, FALSE, sizeof(struct guarded)) };
	g_array_set_clear_func(guards.list, clear_guarded);
	return g_memdup2(&guards, sizeof(guards));
}

void guards_destroy(struct guards *guards)
{
	g_array_unref(guards->list);
	entry_unref(guards->copies);
	g_free(guards);
}

/* Side 0 is the one before the buffer. Its offset wraps. */
static struct span guard_span(const struct guarded *guarded, int side)
{
	return (struct span){ guarded->storage, side ? guarded->size : -GUARD_BYTES };
}

void guards_mark(struct guards *guards, struct queue *queue, const struct buffer *buffer,
		 struct storage *storage)
{
	if (!storage->guarded)
		return;
	for (unsigned i = 0; i < guards->list->len; i++)
		if (g_array_index(guards->list, struct guarded, i).storage == storage)
			return;

	struct guarded guarded = { buffer_path(buffer), storage_ref(storage), buffer->contents.size,
				   FIRST_MARK + guards->list->len % MARK_KINDS };
	for (int side = 0; side < 2; side++)
		storage_fill(queue, guard_span(&guarded, side), GUARD_BYTES, &guarded.mark, 1);
	g_array_append_val(guards->list, guarded);
}

/* A reader_sink, for both guards of one buffer. */
static void inspect(const struct iovec *parts, G_GNUC_UNUSED int count, void *data)
{
	struct inspection *inspection = data;
	const struct guarded *guarded = inspection->guarded;
	const uint8_t *bytes = parts->iov_base;
	int64_t first = 0, last = 2 * GUARD_BYTES - 1, guard = GUARD_BYTES;

	while (first <= last && bytes[first] == guarded->mark)
		first++;
	inspection->intact = first > last;
	if (inspection->intact)
		return;
	while (bytes[last] == guarded->mark)
		last--;
	error_set(inspection->err, EIO,
		  "the kernel wrote outside %s, which has %" PRIu64 " bytes, from offset %" PRId64
		  " to %" PRId64 "%s",
		  guarded->name, guarded->size,
		  first - guard + (first < guard ? 0 : (int64_t)guarded->size),
		  last - guard + (last < guard ? 0 : (int64_t)guarded->size),
		  first < 64 || last >= 2 * guard - 64 ? " and perhaps beyond, into other buffers"
						       : "");
}

bool guards_verify(struct guards *guards, struct queue *queue, struct error *err)
{
	AUTO(queue) held = queue_ref(queue);
	struct buffer *copies = guards->copies->object;
	const struct guarded *list = (struct guarded *)guards->list->data;

	for (unsigned i = 0; i < guards->list->len; i++)
		for (int side = 0; side < 2; side++)
			storage_copy(queue, buffer_span(copies, GUARD_BYTES * (2 * i + side)),
				     guard_span(&list[i], side), GUARD_BYTES);
	if (!queue_await(queue, err))
		return false;
	for (unsigned i = 0; i < guards->list->len; i++) {
		struct inspection inspection = { &list[i], err };

		if (!copies->type->read(copies, 2 * GUARD_BYTES * i, 2 * GUARD_BYTES, inspect,
					&inspection, err) ||
		    !inspection.intact)
			return false;
	}
	return true;
}
