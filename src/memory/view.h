/* A buffer as a list of numbers. The caller keeps the buffer alive. */
#pragma once

#include "base/scalar.h"
#include "memory/reader.h"

/* Fails with EINVAL if the size is no multiple of the type's. */
bool holds_whole_values(const struct buffer *buffer, enum scalar_type type, struct error *err);

struct view_reader *view_reader_create(struct buffer *buffer, enum scalar_type type);
void view_reader_destroy(struct view_reader *view);

/* As reader_read(), with `offset` in the text. Going back starts again from the top. */
bool view_reader_read(struct view_reader *view, uint64_t offset, size_t size, reader_sink *sink,
		      void *data, struct error *err);

enum view_start { VIEW_CREATE, VIEW_REPLACE, VIEW_EXTEND };

/* Waits. VIEW_REPLACE empties the buffer, and keeps what it held until the writer is destroyed. */
struct view_writer *view_writer_create(struct buffer *buffer, enum scalar_type type,
				       enum view_start start, struct error *err);
void view_writer_destroy(struct view_writer *view);

/* Waits. Appends the numbers. If it fails, the buffer is as it was before the writer was made. */
bool view_writer_feed(struct view_writer *view, const char *text, size_t size, bool last,
		      struct error *err);
bool view_writer_has_rest(const struct view_writer *view);
