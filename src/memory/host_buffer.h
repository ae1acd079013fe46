/*
 * Buffers in host memory, which the server holds, so that they outlive any engine. Their storage is
 * that memory as the present engine has imported it, which happens when a command first needs it.
 */
#pragma once

#include "memory/buffer.h"

#include <sys/uio.h>

#define AT_END UINT64_MAX

/* Gets bytes, which last until it returns. It must not wait. */
typedef void reader_sink(const struct iovec *parts, int count, void *data);

extern const struct buffer_type host_buffer;

/* These wait, cancellably, for the commands so far, and need no engine. */
bool host_buffer_write(struct buffer *buffer, uint64_t offset, const void *data, size_t size,
		       struct error *err);
bool host_buffer_read(struct buffer *buffer, uint64_t offset, size_t size, reader_sink *sink,
		      void *data, struct error *err);

/* Appends a path by which the owner's other processes can map the buffer from now on. */
bool host_buffer_expose(struct buffer *buffer, GString *path, struct error *err);

/*
 * Where kernels cannot reach host memory, or are being checked, they get this copy in device memory
 * instead. It is NULL for any other buffer, and until host_buffer_make_shadow() has waited for one.
 */
struct storage *buffer_shadow(const struct buffer *buffer);
bool buffer_lacks_shadow(const struct buffer *buffer);
bool host_buffer_make_shadow(struct buffer *buffer, struct error *err);
