/*
 * A buffer: a size, and the storage that holds its bytes. These fields describe it as it will be
 * once every command so far has run. An entry owns it, and references to that keep it alive.
 */
#pragma once

#include "context/context.h"
#include "engine/storage.h"

#define MAX_BUFFER_SIZE (UINT64_C(1) << 50)

struct buffer;

/* Where a buffer's bytes live. The functions may wait; see the wrappers below. */
struct buffer_type {
	/* Its storage comes from a pool, may be exchanged for other, and ends with the engine. */
	bool pooled;
	bool (*reserve)(struct buffer *buffer, uint64_t size, bool more_to_come, struct error *err);
	bool (*resize)(struct buffer *buffer, uint64_t size, struct error *err);
	/* Optional: without it, a buffer with any bytes has storage. */
	bool (*is_bound)(const struct buffer *buffer);
	bool (*bind)(struct buffer *buffer, struct error *err);
	/* Optional. */
	void (*finish)(struct buffer *buffer);
};

extern const struct buffer_type device_buffer, shared_buffer;

struct contents {
	struct storage *storage;
	uint64_t size;
	uint64_t written; /* bytes from here on count as zero, whatever the storage holds */
	/* Where kernels have seen it. After that it moves only to grow, or to get guards. */
	enum sight { UNSEEN, SEEN_BARE, SEEN_GUARDED, SEEN_BOTH } seen;
};

struct buffer {
	const struct buffer_type *type;
	struct context *context;
	struct entry *entry;
	struct contents contents;
	uint64_t alignment; /* 0 for the device's own */
	uint64_t version;   /* changes with the bytes */
	void *state;	    /* the type's own */
};

/* Returns the entry of an empty buffer with no name. */
struct entry *buffer_create(struct context *context, const struct buffer_type *type,
			    mode_t permissions);

static inline struct span buffer_span(const struct buffer *buffer, uint64_t offset)
{
	return (struct span){ buffer->contents.storage, offset };
}

bool buffer_is_lost(const struct buffer *buffer);

/* Fails with EIO if it is lost. */
bool buffer_is_whole(const struct buffer *buffer, struct error *err);

/* Waits. Makes room for `size` bytes, and with `more_to_come` for more than that if it can. */
bool buffer_reserve(struct buffer *buffer, uint64_t size, bool more_to_come, struct error *err);

/* Waits. A size of 0 also revives a lost buffer. */
bool buffer_resize(struct buffer *buffer, uint64_t size, struct error *err);

/* Whether commands can use it as it is. If not, buffer_bind() waits to give it storage. */
bool buffer_is_bound(const struct buffer *buffer);
bool buffer_bind(struct buffer *buffer, struct error *err);

/* For a pooled buffer while `check` is on. Adding them waits, and moves it. */
bool buffer_lacks_guards(const struct buffer *buffer);
bool buffer_add_guards(struct buffer *buffer, struct error *err);

/* Exchanges the contents of two pooled buffers of one type and context. */
void buffer_swap(struct buffer *a, struct buffer *b);

/* Before a command uses the bytes below `end`: adds to `queue` the zeroing that they still need. */
void buffer_use(struct buffer *buffer, struct queue *queue, uint64_t end, bool writes);

/* For a command that is sure to overwrite this range, which the buffer has room for. */
void buffer_overwrite(struct buffer *buffer, struct queue *queue, uint64_t offset, uint64_t size);

/* Records that the bytes may change. */
void buffer_touch(struct buffer *buffer);
