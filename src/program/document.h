/*
 * The bytes of a file that is stored in a program. They lie in pieces that copies share, so no
 * operation takes long but document_join().
 */
#pragma once

#include "base/entry.h"

struct document {
	uint64_t size;
	GPtrArray *pieces; /* GBytes or NULL; what they leave out is zero */
};

/* Returns the entry of an empty document with no name. */
struct entry *document_create(mode_t permissions);

void document_resize(struct document *document, uint64_t size);
void document_write(struct document *document, uint64_t offset, const char *data, size_t size);

/* Returns a copy of a range, cut short at the end of the document. */
GBytes *document_read(const struct document *document, uint64_t offset, size_t size);

/* The copy may go to another thread. */
struct document *document_copy(const struct document *document);

/* Off-thread. Takes over a copy, and returns all its bytes. */
GBytes *document_join(struct document *copy);
