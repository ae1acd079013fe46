#include "program/document.h"

#include "async/background.h"
#include "base/units.h"

#include <string.h>

#define PIECE_SIZE (64 * KIB)

static struct document *document_new(void)
{
	struct document *document = g_new0(struct document, 1);

	document->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	return document;
}

static void document_destroy(void *data)
{
	struct document *document = data;

	document_resize(document, 0);
	g_ptr_array_unref(document->pieces);
	g_free(document);
}

struct entry *document_create(mode_t permissions)
{
	return entry_create(ENTRY_DOCUMENT, permissions, document_new(), document_destroy);
}

/* Takes the piece out for a change. It is copied only if it is shared. */
static GByteArray *take_piece(struct document *document, unsigned index)
{
	GBytes *piece = g_steal_pointer(&document->pieces->pdata[index]);

	return piece ? g_bytes_unref_to_array(piece) : g_byte_array_new();
}

static void drop_pieces(struct document *document, unsigned kept)
{
	GPtrArray *dropped = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	while (document->pieces->len > kept)
		g_ptr_array_add(dropped, g_ptr_array_steal_index(document->pieces,
								 document->pieces->len - 1));
	background_free_sized((GDestroyNotify)g_ptr_array_unref, dropped,
			      dropped->len * PIECE_SIZE);
}

void document_resize(struct document *document, uint64_t size)
{
	unsigned last = size / PIECE_SIZE;

	if (size < document->size && last < document->pieces->len) {
		drop_pieces(document, divide_up(size, PIECE_SIZE));
		if (size % PIECE_SIZE) {
			GByteArray *piece = take_piece(document, last);

			g_byte_array_set_size(piece, MIN(piece->len, size % PIECE_SIZE));
			document->pieces->pdata[last] = g_byte_array_free_to_bytes(piece);
		}
	}
	document->size = size;
}

void document_write(struct document *document, uint64_t offset, const char *data, size_t size)
{
	document->size = MAX(document->size, offset + size);
	for (size_t done = 0, count; done < size; done += count) {
		unsigned index = (offset + done) / PIECE_SIZE, start = (offset + done) % PIECE_SIZE;

		if (index >= document->pieces->len)
			g_ptr_array_set_size(document->pieces, (int)index + 1);

		GByteArray *piece = take_piece(document, index);
		unsigned old_length = piece->len;

		count = MIN(size - done, PIECE_SIZE - start);
		g_byte_array_set_size(piece, MAX(old_length, start + count));
		if (start > old_length)
			memset(piece->data + old_length, 0, start - old_length);
		memcpy(piece->data + start, data + done, count);
		document->pieces->pdata[index] = g_byte_array_free_to_bytes(piece);
	}
}

GBytes *document_read(const struct document *document, uint64_t offset, size_t size)
{
	size = offset < document->size ? MIN(size, document->size - offset) : 0;

	char *bytes = g_malloc0(size);
	for (size_t done = 0, count; done < size; done += count) {
		unsigned index = (offset + done) / PIECE_SIZE, start = (offset + done) % PIECE_SIZE;
		GBytes *piece =
			index < document->pieces->len ? document->pieces->pdata[index] : NULL;
		size_t length = 0;
		const char *data = piece ? g_bytes_get_data(piece, &length) : NULL;

		count = MIN(size - done, PIECE_SIZE - start);
		if (start < length)
			memcpy(bytes + done, data + start, MIN(count, length - start));
	}
	return g_bytes_new_take(bytes, size);
}

struct document *document_copy(const struct document *document)
{
	struct document *copy = document_new();

	copy->size = document->size;
	for (unsigned i = 0; i < document->pieces->len; i++) {
		GBytes *piece = document->pieces->pdata[i];

		g_ptr_array_add(copy->pieces, piece ? g_bytes_ref(piece) : NULL);
	}
	return copy;
}

GBytes *document_join(struct document *copy)
{
	GBytes *bytes = document_read(copy, 0, copy->size);

	g_ptr_array_unref(copy->pieces);
	g_free(copy);
	return bytes;
}
