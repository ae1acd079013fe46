#include "memory/view.h"

#include "async/parallel.h"
#include "base/numbers.h"
#include "memory/host_buffer.h"
#include "memory/upload.h"

#include <string.h>

/* Less than this is parsed faster than another thread wakes. */
#define SMALLEST_PART (48 * KIB)
#define MOST_PARTS 8

struct view_writer {
	struct buffer *buffer;
	enum scalar_type type;
	enum view_start start;
	struct number_parser *parser;
	struct lock lock;
	GByteArray *values[MOST_PARTS]; /* made on first need */

	struct entry *previous; /* holds what was replaced */
	struct timespec previous_time;
	uint64_t base; /* the size when the writer started */
	uint64_t appended;
};

struct part {
	struct number_parser *parser;
	const char *text;
	size_t size;
	bool last;
	GByteArray *values;
	struct error error; /* code 0 if it parsed */
};

/* Each task takes one part. */
struct parts {
	struct parallel parallel;
	struct part list[MOST_PARTS];
};

static bool copy_bytes(struct buffer *to, struct buffer *from, struct error *err)
{
	AUTO(reader) reader = reader_create(from);
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	for (uint64_t done = 0; done < from->contents.size; done += bytes->len) {
		g_byte_array_set_size(bytes, 0);
		if (!reader_append(reader, done, MAX_READ, bytes, err) ||
		    !buffer_write(to, done, bytes->data, bytes->len, NULL, err))
			return false;
	}
	return true;
}

/* Memory that may be mapped, or is a program's, stays where it is, so its bytes are copied. */
static bool set_aside(struct view_writer *view, struct error *err)
{
	struct buffer *buffer = view->buffer;

	if (buffer->type->can_swap) {
		view->previous = buffer_create(buffer->space, buffer->type, 0);
		buffer_swap(buffer, view->previous->object);
		return true;
	}
	if (!buffer_is_lost(buffer))
		view->previous = buffer_create(buffer->space, &host_buffer, 0);
	return (!view->previous || copy_bytes(view->previous->object, buffer, err)) &&
	       buffer_resize(buffer, 0, err);
}

struct view_writer *view_writer_create(struct buffer *buffer, enum scalar_type type,
				       enum view_start start, struct error *err)
{
	struct view_writer *view = g_new(struct view_writer, 1);

	*view = (struct view_writer){ buffer, type, start, number_parser_create(type),

				      .previous_time = buffer->entry->modified };
	if (start == VIEW_REPLACE && !set_aside(view, err)) {
		view_writer_destroy(view);
		return NULL;
	}
	view->base = buffer->contents.size;
	return view;
}

void view_writer_destroy(struct view_writer *view)
{
	if (!view)
		return;
	entry_unref(view->previous);
	for (int i = 0; i < MOST_PARTS; i++)
		g_clear_pointer(&view->values[i], g_byte_array_unref);
	number_parser_destroy(view->parser);
	g_free(view);
}

bool view_writer_has_rest(const struct view_writer *view)
{
	return view->lock.held || number_parser_has_rest(view->parser);
}

/* A buffer of fixed size is written from its start. */
static bool overwrites(const struct view_writer *view)
{
	return view->start == VIEW_REPLACE && view->base;
}

/* Leaves alone a buffer that others have added to meanwhile. */
static void undo(struct view_writer *view)
{
	struct buffer *buffer = view->buffer;
	AUTO(entry) previous = g_steal_pointer(&view->previous);
	struct error ignored;

	if (!overwrites(view) && buffer->contents.size != view->base + view->appended)
		return;
	if (view->start == VIEW_CREATE)
		entry_remove(buffer->entry);
	else if (previous && buffer->type->can_swap)
		buffer_swap(buffer, previous->object);
	else if (buffer_resize(buffer, view->base, &ignored) && previous)
		copy_bytes(buffer, previous->object, &ignored);
	buffer->entry->modified = view->previous_time;
}

static GByteArray *empty_values(struct view_writer *view, unsigned index)
{
	if (!view->values[index])
		view->values[index] = g_byte_array_new();
	return g_byte_array_set_size(view->values[index], 0);
}

static void parse_part(void *data)
{
	struct part *part = data;

	number_parser_feed(part->parser, part->text, part->size, part->last, part->values,
			   &part->error);
}

static bool parse_next_part(struct parallel *parallel, struct error *err)
{
	struct part *part = &((struct parts *)parallel)->list[parallel->next++];

	task_offload(parse_part, part);
	return !part->error.code || fail(err, EINVAL, "%s", part->error.text);
}

/* Waits. Returns the number of parts, or 0 if any has failed and the parser is as it was. */
static unsigned parse_side_by_side(struct view_writer *view, const char *text, size_t size)
{
	unsigned wanted =
			 MIN(parallel_threads(size - SMALLEST_PART + 1, SMALLEST_PART), MOST_PARTS),
		 count = 0;
	struct parts parts = { 0 };
	struct error ignored;

	for (const char *end = text + size, *stop; text < end; text = stop, count++) {
		size_t share = (end - text) / (wanted - count);
		const char *newline = memchr(text + share, '\n', end - text - share);

		stop = newline ? newline + 1 : end;
		parts.list[count] =
			(struct part){ number_parser_fork(view->parser, count > 0), text,
				       stop - text, false, empty_values(view, count) };
	}

	bool parsed = parallel_run(&parts.parallel, parse_next_part, count, &ignored);
	for (unsigned i = 0; i < count; i++) {
		if (parsed)
			number_parser_join(view->parser, parts.list[i].parser);
		number_parser_destroy(parts.list[i].parser);
	}
	return parsed ? count : 0;
}

/* Waits. Returns how many arrays of values it has filled, or 0 on failure. */
static unsigned parse(struct view_writer *view, const char *text, size_t size, bool last,
		      struct error *err)
{
	unsigned count = size >= SMALLEST_PART && !last ? parse_side_by_side(view, text, size) : 0;

	if (count)
		return count;

	/* Only the whole tells whether a part was wrong, and on which line. */
	struct part whole = { view->parser, text, size, last, empty_values(view, 0) };
	if (size < SMALLEST_PART)
		parse_part(&whole);
	else
		task_offload(parse_part, &whole);
	if (whole.error.code)
		*err = whole.error;
	return !whole.error.code;
}

static bool append(struct view_writer *view, const GByteArray *values, struct error *err)
{
	for (size_t done = 0, piece; done < values->len; done += piece) {
		piece = MIN(values->len - done, MIB);
		if (!buffer_write(view->buffer, overwrites(view) ? view->appended : AT_END,
				  values->data + done, piece, NULL, err))
			return false;
		view->appended += piece;
	}
	return true;
}

bool view_writer_feed(struct view_writer *view, const char *text, size_t size, bool last,
		      struct error *err)
{
	lock_acquire(&view->lock);

	unsigned count = parse(view, text, size, last, err);
	bool fed = count && holds_whole_values(view->buffer, view->type, err);
	for (unsigned i = 0; fed && i < count; i++)
		fed = append(view, view->values[i], err);
	if (!fed)
		undo(view);
	lock_release(&view->lock);
	return fed;
}
