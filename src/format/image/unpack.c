#include "format/image/unpack.h"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

uint64_t unpacked_size_of_frame(GBytes *frame)
{
	return ZSTD_getFrameContentSize(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
}

GBytes *unpack(enum packing packing, GBytes *packed, uint64_t size, struct error *err)
{
	size_t packed_size;
	const void *data = g_bytes_get_data(packed, &packed_size);
	g_autofree char *out = size <= MAX_UNPACKED && data ? g_try_malloc(size + 1) : NULL;
	uLongf got = size;

	if (!out) {
		error_set(err, ENOEXEC, "a compressed image is empty, or unpacks to more than 1G");
		return NULL;
	}
	if (packing == PACKED_BY_ZSTD)
		got = ZSTD_decompress(out, size, data, packed_size);
	else if (packing == PACKED_BY_LZ4)
		got = LZ4_decompress_safe(data, out, (int)packed_size, (int)size);
	else if (uncompress((Bytef *)out, &got, data, packed_size) != Z_OK)
		got = size + 1;
	if (got != size) {
		error_set(err, ENOEXEC, "a compressed image is damaged");
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&out), size);
}
