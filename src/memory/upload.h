/* Writing to a buffer. The bytes are on their way on return, in order with every command. */
#pragma once

#include "async/waits.h"
#include "memory/buffer.h"

/* Told that the write can no longer fail, as early as that is sure. */
struct acceptance {
	void (*accepted)(void *data);
	void *data;
};

/*
 * The wait can be cancelled. `offset` may be AT_END. Up to 1 MiB is written whole or not at all.
 * `acceptance` may be NULL.
 */
WAITS bool buffer_write(struct buffer *buffer, uint64_t offset, const void *data, size_t size,
			const struct acceptance *acceptance, struct error *err);
