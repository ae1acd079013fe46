/* Reading a buffer, in order with every command. A sequential reader is read ahead of. */
#pragma once

#include "async/waits.h"
#include "base/units.h"
#include "memory/buffer.h"

#define MAX_READ MIB

/* The caller keeps the buffer alive. */
struct reader *reader_create(struct buffer *buffer);
void reader_destroy(struct reader *reader);
DEFINE_AUTO(reader, reader_destroy)

/* The wait can be cancelled. Calls `sink` once, with up to MAX_READ bytes, unless it fails. */
WAITS bool reader_read(struct reader *reader, uint64_t offset, size_t size, reader_sink *sink,
		       void *data, struct error *err);

/* The same, appending to `bytes`. */
WAITS bool reader_append(struct reader *reader, uint64_t offset, size_t size, GByteArray *bytes,
			 struct error *err);
