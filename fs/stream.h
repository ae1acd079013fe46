/*
 * Files whose writes are a stream of text that is acted on as it comes. This part has the rules
 * that they share: a retried write acts once, an unfinished end is acted on at the last close, and
 * after a failure the open file refuses writes and reads as its message.
 *
 * Only the release is sure to be the last close, but nobody waits for it or hears of its failure.
 * So a flush acts first if it finds that nobody is left to write more.
 */
#pragma once

#include "async/waits.h"
#include "request.h"

struct stream_type {
	/* With `last` there is no more for now. */
	WAITS bool (*feed)(struct request *request, const char *text, size_t size, bool last);
	bool (*has_rest)(const struct file *file);
	/* Optional. Takes back what has been fed, when a write is refused. */
	WAITS void (*undo)(struct file *file);
	bool spaces_separate; /* any white space ends an item, and not only a newline */
};

/* The first member of a file's state. */
struct stream {
	const struct stream_type *type;
	uint64_t writes;	 /* a count */
	bool was_ended;		 /* a flush has acted on the rest, and no write has come since */
	bool writer_was_killed;	 /* while its write went on */
	bool closer_was_killed;	 /* at the latest flush */
	struct attempt *attempt; /* the latest write, until its caller has the result */
	int failure;
	GString *message;
	uint64_t message_start; /* the offset at which it is being read */
	pid_t reader;
};

void stream_finish(struct stream *stream);

WAITS bool stream_write(struct request *request, uint64_t offset, const char *data, size_t size);
WAITS bool stream_flush(struct request *request);
WAITS void stream_closed(struct request *request);

/* Fails the open file with the request's error, as a bad write would. Returns false. */
WAITS bool stream_refuse(struct request *request);

/* Answers a read with the message, if the file has failed. */
bool stream_read_failure(struct request *request, uint64_t offset, size_t size);
