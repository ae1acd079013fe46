/* NAME@TYPE: a buffer as text. */
#include "types.h"

#include "memory/view.h"
#include "stream.h"

struct view_file {
	struct stream stream;
	struct view_reader *reader;
	struct view_writer *writer;
};

static bool name_failure(struct request *request)
{
	return fail_within(&request->error, "%s@%s", request->entry->name,
			   scalar_name(request->node->scalar));
}

static bool start_writing(struct request *request)
{
	struct view_file *state = request->file->state;
	enum view_start start = request->node->created ? VIEW_CREATE
				: (request->file->flags & (O_APPEND | O_TRUNC)) == O_APPEND
					? VIEW_EXTEND
					: VIEW_REPLACE;

	if (!state->writer)
		state->writer = view_writer_create(request->entry->object, request->node->scalar,
						   start, &request->error);
	return state->writer || name_failure(request);
}

static bool feed_numbers(struct request *request, const char *text, size_t size, bool last)
{
	struct view_file *state = request->file->state;

	return start_writing(request) &&
	       (view_writer_feed(state->writer, text, size, last, &request->error) ||
		name_failure(request));
}

static bool has_rest(const struct file *file)
{
	const struct view_file *state = file->state;

	return state->writer && view_writer_has_rest(state->writer);
}

static bool open_view(struct request *request)
{
	static const struct stream_type type = { feed_numbers, has_rest };
	struct file *file = request->file;
	struct view_file *state = file->state = g_new0(struct view_file, 1);

	state->stream.type = &type;
	if ((file->flags & O_ACCMODE) != O_WRONLY)
		state->reader = view_reader_create(request->entry->object, request->node->scalar);
	if (file->flags & O_TRUNC || request->node->created)
		return start_writing(request);
	/* A failed open gets through sshfs, and a failed read does not. */
	return buffer_is_whole(request->entry->object, &request->error) &&
	       ((file->flags & O_ACCMODE) != O_RDONLY ||
		holds_whole_values(request->entry->object, request->node->scalar,
				   &request->error) ||
		name_failure(request));
}

static bool truncate_view(struct request *request, uint64_t size)
{
	struct view_file *state = request->file ? request->file->state : NULL;

	if (size) {
		error_set(&request->error, EINVAL, "text has no size to set: truncate %s itself",
			  request->entry->name);
		return name_failure(request);
	}
	if (!state || state->writer || request->file->flags & O_APPEND)
		return buffer_resize(request->entry->object, 0, &request->error);
	return start_writing(request);
}

static bool read_view(struct request *request, uint64_t offset, size_t size)
{
	struct view_file *state = request->file->state;

	return stream_read_failure(request, offset, size) ||
	       view_reader_read(state->reader, offset, size, request_reply_parts, request,
				&request->error) ||
	       name_failure(request);
}

static void release_view(struct file *file)
{
	struct view_file *state = file->state;

	stream_finish(&state->stream);
	view_reader_destroy(state->reader);
	view_writer_destroy(state->writer);
	g_free(state);
}

const struct node_type view_type = {
	.mode = S_IFREG,
	.stored = true,
	.stat = stat_buffer_time,
	.truncate = truncate_view,
	.open = open_view,
	.read = read_view,
	.write = stream_write,
	.flush = stream_flush,
	.closed = stream_closed,
	.release = release_view,
};
