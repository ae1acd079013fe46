/*
 * A buffer: a size, and the storage that holds its bytes. These fields describe it as it will be
 * once every command so far has run. An entry owns it, and references to that keep it alive.
 */
#pragma once

#include "device/context.h"
#include "memory/storage.h"

#define MAX_BUFFER_SIZE (UINT64_C(1) << 50)

struct contents {
	struct storage *storage; /* NULL if it has no room at all */
	uint64_t size;
	uint64_t written;   /* bytes from here on count as zero, whatever the storage holds */
	bool address_known; /* a kernel has seen it, so it moves only in order to grow */
};

struct buffer {
	struct context *context;
	struct entry *entry;
	struct contents contents;
	uint64_t alignment; /* 0 for the device's own */
	uint64_t version;   /* changes with the bytes */
};

/* Returns the entry of an empty buffer with no name. */
struct entry *buffer_create(struct context *context, mode_t permissions);

static inline struct span buffer_span(const struct buffer *buffer, uint64_t offset)
{
	return (struct span){ buffer->contents.storage, offset };
}

bool buffer_is_lost(const struct buffer *buffer);

/* Fails with EIO if it is lost. */
bool buffer_is_whole(const struct buffer *buffer, struct error *err);

/* Waits. Makes room for `size` bytes, and with `more_to_come` for more than that if it can. */
bool buffer_reserve(struct buffer *buffer, uint64_t size, bool more_to_come, struct error *err);

/* Waits, unless the size is 0, which also revives a lost buffer. */
bool buffer_resize(struct buffer *buffer, uint64_t size, struct error *err);

/* Exchanges the contents of two buffers of one context. */
void buffer_swap(struct buffer *a, struct buffer *b);

/* Before a command uses the bytes below `end`: adds to `queue` the zeroing that they still need. */
void buffer_materialize(struct buffer *buffer, struct queue *queue, uint64_t end);

/* For a command that is sure to overwrite this range, which the buffer has room for. */
void buffer_overwrite(struct buffer *buffer, struct queue *queue, uint64_t offset, uint64_t size);

/* Records that a command may change the bytes. */
void buffer_touch(struct buffer *buffer);
