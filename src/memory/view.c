#include "memory/view.h"

#include "memory/upload.h"
#include "text/numbers.h"

#include <inttypes.h>

/* Less than this is converted faster than another thread wakes. */
#define OFFLOAD_BYTES (32 * KIB)
#define READ_STEP (256 * KIB)

struct view_reader {
	struct buffer *buffer;
	enum scalar_type type;
	struct reader *reader;
	struct lock lock;
	GByteArray *values;
	GString *text;
	uint64_t text_offset; /* of the start of `text` */
	uint64_t consumed;    /* bytes of the buffer that have become text */
};

struct view_writer {
	struct buffer *buffer;
	enum scalar_type type;
	enum view_start start;
	struct number_parser *parser;
	struct lock lock;
	GByteArray *values;

	struct entry *previous; /* holds what was replaced */
	struct timespec previous_time;
	uint64_t base; /* the size when the writer started */
	uint64_t appended;
};

struct parse {
	struct view_writer *view;
	const char *text;
	size_t size;
	bool last, succeeded;
	struct error *err;
};

static void convert(void (*run)(void *data), void *data, size_t size)
{
	if (size < OFFLOAD_BYTES)
		run(data);
	else
		task_offload(run, data);
}

static bool holds_whole_values(const struct buffer *buffer, enum scalar_type type,
			       struct error *err)
{
	return buffer->contents.size % scalar_size(type) == 0 ||
	       fail(err, EINVAL,
		    "the buffer's %" PRIu64 " bytes are not a whole number of %s values",
		    buffer->contents.size, scalar_name(type));
}

struct view_reader *view_reader_create(struct buffer *buffer, enum scalar_type type)
{
	struct view_reader view = { buffer, type, reader_create(buffer),
				    .values = g_byte_array_new(), .text = g_string_new(NULL) };

	return g_memdup2(&view, sizeof(view));
}

void view_reader_destroy(struct view_reader *view)
{
	if (!view)
		return;
	g_string_free(view->text, TRUE);
	g_byte_array_unref(view->values);
	reader_destroy(view->reader);
	g_free(view);
}

static void format_values(void *data)
{
	struct view_reader *view = data;

	numbers_format(view->type, view->values->data, view->values->len / scalar_size(view->type),
		       view->text);
}

/* Waits until the text reaches `end`, or the end of the buffer. */
static bool produce(struct view_reader *view, uint64_t offset, uint64_t end, struct error *err)
{
	if (offset < view->text_offset || !offset) {
		g_string_truncate(view->text, 0);
		view->text_offset = view->consumed = 0;
	}
	while (view->text_offset + view->text->len < end) {
		size_t passed = MIN(offset - view->text_offset, view->text->len);

		g_string_erase(view->text, 0, (gssize)passed);
		view->text_offset += passed;
		g_byte_array_set_size(view->values, 0);
		if (!task_is_wanted(err) || !holds_whole_values(view->buffer, view->type, err) ||
		    !reader_append(view->reader, view->consumed, READ_STEP, view->values, err))
			return false;
		if (!view->values->len)
			break;
		view->consumed += view->values->len;
		convert(format_values, view, 8 * (size_t)view->values->len);
	}
	return true;
}

bool view_reader_read(struct view_reader *view, uint64_t offset, size_t size, reader_sink *sink,
		      void *data, struct error *err)
{
	lock_acquire(&view->lock);

	bool read = buffer_is_whole(view->buffer, err) && produce(view, offset, offset + size, err);
	if (read) {
		size_t start = MIN(offset - view->text_offset, view->text->len);

		sink(&(struct iovec){ view->text->str + start, MIN(size, view->text->len - start) },
		     1, data);
	}
	lock_release(&view->lock);
	return read;
}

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

	if (buffer->type->pooled) {
		view->previous = buffer_create(buffer->context, buffer->type, 0);
		buffer_swap(buffer, view->previous->object);
		return true;
	}
	if (!buffer_is_lost(buffer))
		view->previous = buffer_create(buffer->context, &host_buffer, 0);
	return (!view->previous || copy_bytes(view->previous->object, buffer, err)) &&
	       buffer_resize(buffer, 0, err);
}

struct view_writer *view_writer_create(struct buffer *buffer, enum scalar_type type,
				       enum view_start start, struct error *err)
{
	struct view_writer *view = g_new(struct view_writer, 1);

	*view = (struct view_writer){ buffer,
				      type,
				      start,
				      number_parser_create(type),
				      .values = g_byte_array_new(),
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
	g_byte_array_unref(view->values);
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
	else if (previous && buffer->type->pooled)
		buffer_swap(buffer, previous->object);
	else if (buffer_resize(buffer, view->base, &ignored) && previous)
		copy_bytes(buffer, previous->object, &ignored);
	buffer->entry->modified = view->previous_time;
}

static void parse_text(void *data)
{
	struct parse *parse = data;

	parse->succeeded = number_parser_feed(parse->view->parser, parse->text, parse->size,
					      parse->last, parse->view->values, parse->err);
}

bool view_writer_feed(struct view_writer *view, const char *text, size_t size, bool last,
		      struct error *err)
{
	struct parse parse = { view, text, size, last, false, err };

	lock_acquire(&view->lock);
	g_byte_array_set_size(view->values, 0);
	convert(parse_text, &parse, size);

	bool fed = parse.succeeded && holds_whole_values(view->buffer, view->type, err);
	for (size_t done = 0, piece; fed && done < view->values->len; done += piece) {
		piece = MIN(view->values->len - done, MIB);
		fed = buffer_write(view->buffer, overwrites(view) ? view->appended : AT_END,
				   view->values->data + done, piece, NULL, err);
		view->appended += fed ? piece : 0;
	}
	if (!fed)
		undo(view);
	lock_release(&view->lock);
	return fed;
}
