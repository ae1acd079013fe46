/* Writing to a buffer. The bytes are on their way on return, in order with every command. */
#pragma once

#include "memory/buffer.h"

/* Told that the write can no longer fail, as early as that is sure. It must not wait. */
struct acceptance {
	void (*accepted)(void *data);
	void *data;
};

/*
 * Waits, cancellably. `offset` may be AT_END. Up to 1 MiB is written whole or not at all.
 * `acceptance` may be NULL.
 */
bool buffer_write(struct buffer *buffer, uint64_t offset, const void *data, size_t size,
		  const struct acceptance *acceptance, struct error *err);
