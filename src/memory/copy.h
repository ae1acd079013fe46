/* Copies between buffers. */
#pragma once

#include "async/waits.h"
#include "memory/buffer.h"

struct position {
	struct buffer *buffer;
	uint64_t offset;
};

/*
 * Adds a copy between two ranges of one context to `queue`. They may overlap. Waits for
 * memory if need be. Fails with EINVAL unless both lie within their buffers.
 */
WAITS bool buffer_copy(struct queue *queue, struct position to, struct position from, uint64_t size,
		       struct error *err);

/*
 * Copies as between files, of any contexts: the target grows, and `*size` is cut to what was
 * copied. The ranges do not overlap.
 */
WAITS bool buffer_copy_range(struct position to, struct position from, uint64_t *size,
			     struct error *err);

/* Fails unless the buffer is whole and has `size` bytes from the offset. */
bool position_has(struct position position, uint64_t size, struct error *err);

/* For a value of this size, at an offset that is a multiple of it. Lent memory may start anywhere.
 */
bool position_is_aligned(struct position position, unsigned size, struct error *err);

/*
 * If kernels get a copy in the buffer's place, brings that up to date, or with `back` the buffer.
 * Returns whether they do.
 */
bool buffer_update_device_copy(const struct buffer *buffer, struct queue *queue, bool back);
