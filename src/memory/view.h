/* A buffer as a list of numbers. The caller keeps the buffer alive. */
#pragma once

#include "async/waits.h"
#include "base/scalar.h"
#include "memory/reader.h"

/* Fails with EINVAL if the size is no multiple of the type's. */
bool holds_whole_values(const struct buffer *buffer, enum scalar_type type, struct error *err);

struct view_reader *view_reader_create(struct buffer *buffer, enum scalar_type type);
void view_reader_destroy(struct view_reader *view);

/* As reader_read(), with `offset` in the text. Going back starts again from the top. */
WAITS bool view_reader_read(struct view_reader *view, uint64_t offset, size_t size,
			    reader_sink *sink, void *data, struct error *err);

/* The wait can be cancelled. Counts the bytes of the text, which takes as long as reading them. */
WAITS bool view_measure(struct buffer *buffer, enum scalar_type type, uint64_t *size,
			struct error *err);

/* Empties the buffer. `*previous` gets one with no name that has its contents, or NULL. */
WAITS bool buffer_set_aside(struct buffer *buffer, struct entry **previous, struct error *err);

enum view_start {
	VIEW_CREATE,
	VIEW_REPLACE, /* empties the buffer, and keeps what it held until the writer is destroyed */
	VIEW_OVERWRITE, /* from the first value on, and leaves those that the text does not reach */
	VIEW_EXTEND,
};

WAITS struct view_writer *view_writer_create(struct buffer *buffer, enum scalar_type type,
					     enum view_start start, struct error *err);
void view_writer_destroy(struct view_writer *view);

/* What VIEW_REPLACE has set aside, or NULL. */
struct entry *view_writer_replaced(const struct view_writer *view);

/* Stores the numbers. If it fails, it has undone the writer. */
WAITS bool view_writer_feed(struct view_writer *view, const char *text, size_t size, bool last,
			    struct error *err);
bool view_writer_has_rest(const struct view_writer *view);

/* Ends the buffer after the numbers so far, or else empties it and starts the text anew. */
WAITS bool view_writer_cut(struct view_writer *view, bool keeps_numbers, struct error *err);

/* Makes the buffer as it was before the writer was made. Later feeds fail. */
WAITS void view_writer_undo(struct view_writer *view);

/* Replaces the buffer's values by those that `text` spells, or leaves it as it was. */
WAITS bool view_convert(struct buffer *buffer, enum scalar_type type, struct buffer *text,
			struct error *err);
