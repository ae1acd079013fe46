#include "memory/view.h"

#include "base/numbers.h"

#include <inttypes.h>

/* Less than this is converted faster than another thread wakes. */
#define OFFLOAD_BYTES (8 * KIB)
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

bool holds_whole_values(const struct buffer *buffer, enum scalar_type type, struct error *err)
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
static WAITS bool produce(struct view_reader *view, uint64_t offset, uint64_t end,
			  struct error *err)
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
		if (view->values->len < OFFLOAD_BYTES)
			format_values(view);
		else
			task_offload(format_values, view);
	}
	return true;
}

WAITS bool view_reader_read(struct view_reader *view, uint64_t offset, size_t size,
			    reader_sink *sink, void *data, struct error *err)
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

WAITS bool view_measure(struct buffer *buffer, enum scalar_type type, uint64_t *size,
			struct error *err)
{
	struct view_reader *view = view_reader_create(buffer, type);
	bool measured = buffer_is_whole(buffer, err) && produce(view, UINT64_MAX, UINT64_MAX, err);

	*size = view->text_offset + view->text->len;
	view_reader_destroy(view);
	return measured;
}
