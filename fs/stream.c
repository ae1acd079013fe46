#include "stream.h"

#include "base/words.h"

#include <string.h>

struct attempt {
	const struct request *request; /* NULL once it is done */
	const char *data;
	size_t size;
	void *copy; /* of the data, once the request that held it is gone */
	struct waiters done;
};

static void attempt_finish(void *attempt)
{
	g_free(((struct attempt *)attempt)->copy);
}

static void attempt_unref(struct attempt *attempt)
{
	g_rc_box_release_full(attempt, attempt_finish);
}
DEFINE_AUTO(attempt, attempt_unref)

void stream_finish(struct stream *stream)
{
	g_clear_pointer(&stream->attempt, attempt_unref);
	if (stream->message)
		g_string_free(stream->message, TRUE);
}

static void feed(struct request *request, const char *data, size_t size, bool last)
{
	struct stream *stream = request->file->state;

	request->runs_on = true;
	if (stream->type->feed(request, data, size, last) || stream->failure)
		return;
	stream->failure = request->error.code;
	stream->message = g_string_new(NULL);
	stream->message_start = UINT64_MAX;
	text_append_escaped(stream->message, request->error.text);
	g_string_append_c(stream->message, '\n');
	request_log_error(request);
}

static bool is_retry(const struct attempt *attempt, const char *data, size_t size)
{
	return attempt && (!attempt->request || !attempt->request->fuse) && attempt->size == size &&
	       !memcmp(attempt->data, data, size);
}

static void make_attempt(struct request *request, struct attempt *attempt)
{
	feed(request, attempt->data, attempt->size, false);
	if (!request->fuse)
		attempt->data = attempt->copy = g_memdup2(attempt->data, attempt->size);
	attempt->request = NULL;
	task_wake_all(&attempt->done);
}

bool stream_write(struct request *request, G_GNUC_UNUSED uint64_t offset, const char *data,
		  size_t size)
{
	struct stream *stream = request->file->state;

	if (stream->failure)
		return fail_plainly(&request->error, stream->failure);
	stream->writer = request->owner;

	bool retried = is_retry(stream->attempt, data, size);
	if (!retried) {
		g_clear_pointer(&stream->attempt, attempt_unref);
		stream->attempt = g_rc_box_new0(struct attempt);
		*stream->attempt =
			(struct attempt){ .request = request, .data = data, .size = size };
	}

	AUTO(attempt) attempt = g_rc_box_acquire(stream->attempt);
	if (!retried)
		make_attempt(request, attempt);
	else if (attempt->request && !task_wait_cancellable(&attempt->done, &request->error))
		return false;
	if (!request->fuse)
		return false;

	if (stream->attempt == attempt)
		g_clear_pointer(&stream->attempt, attempt_unref);
	if (stream->failure)
		return fail_plainly(&request->error, stream->failure);
	request_reply_written(request, size);
	return true;
}

bool stream_flush(struct request *request)
{
	struct stream *stream = request->file->state;

	/* After an interrupted write, what is left is not the end that the writer meant. */
	if (stream->failure || stream->attempt || !stream->type->has_rest(request->file) ||
	    request->owner != stream->writer || !request_is_last_close(request))
		return true;
	feed(request, "", 0, true);
	return !stream->failure || fail_plainly(&request->error, stream->failure);
}

bool stream_read_failure(struct request *request, uint64_t offset, size_t size)
{
	struct stream *stream = request->file->state;

	if (!stream->failure)
		return false;

	/*
	 * The message starts wherever it is first read, and again for a new reader that is past it.
	 * The same reader sees a file that ends: sshfs asks for several pieces at once.
	 */
	if (offset < stream->message_start ||
	    (request->pid != stream->reader &&
	     offset - stream->message_start >= stream->message->len))
		stream->message_start = offset;
	stream->reader = request->pid;
	request_reply_slice(request, stream->message->str, stream->message->len,
			    offset - stream->message_start, size);
	return true;
}
