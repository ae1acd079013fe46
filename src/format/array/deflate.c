#include "format/array/deflate.h"

#include "base/library.h"

#include <isa-l/igzip_lib.h>

#define ISAL_FUNCTIONS(F) F(isal_deflate_stateless_init) F(isal_deflate_stateless)
DEFINE_LIBRARY(isal, ISAL_FUNCTIONS, "libisal.so.2")

bool deflate_piece(const void *data, size_t size, struct deflated *piece, struct error *err)
{
	/* What does not shrink is stored, with five bytes for each block of 64 KiB. */
	size_t room = size + size / KIB + KIB;

	if (!isal_load(err))
		return false;

	g_autofree struct isal_zstream *stream = g_new(struct isal_zstream, 1);
	g_autofree uint8_t *scratch = g_malloc(ISAL_DEF_LVL2_DEFAULT);
	isal.isal_deflate_stateless_init(stream);
	stream->level = 2;
	stream->level_buf = scratch;
	stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
	stream->flush = FULL_FLUSH;
	stream->next_in = (uint8_t *)data;
	stream->avail_in = size;
	stream->next_out = piece->data = g_malloc(room);
	stream->avail_out = room;

	int status = isal.isal_deflate_stateless(stream);
	piece->size = stream->total_out;
	return status == COMP_OK || fail(err, EIO, "compression failed with code %d", status);
}
