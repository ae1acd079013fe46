/*
 * Files whose writes are a stream of text that is acted on as it comes. This part has the rules
 * that they share: a retried write acts once, an unfinished end is acted on when its writer closes
 * the file, and after a failure the open file refuses writes and reads as its message.
 */
#pragma once

#include "request.h"

struct stream_type {
	/* Waits. With `last` there is no more for now. */
	bool (*feed)(struct request *request, const char *text, size_t size, bool last);
	bool (*has_rest)(const struct file *file);
};

/* The first member of a file's state. */
struct stream {
	const struct stream_type *type;
	uint64_t writer;	 /* the owner of the last write */
	struct attempt *attempt; /* the latest write, until its caller has the result */
	int failure;
	GString *message;
	uint64_t message_start; /* the offset at which it is being read */
	pid_t reader;
};

void stream_finish(struct stream *stream);

bool stream_write(struct request *request, uint64_t offset, const char *data, size_t size);
bool stream_flush(struct request *request);

/* Answers a read with the message, if the file has failed. */
bool stream_read_failure(struct request *request, uint64_t offset, size_t size);
