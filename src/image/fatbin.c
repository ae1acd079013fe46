#include "image/cuda.h"

#include "base/units.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define MAX_UNPACKED GIB

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { PACKED_BY_LZ4 = 0x2000, PACKED_BY_ZSTD = 0x8000 };

struct header {
	uint32_t magic;
	uint16_t version, header_size;
	uint64_t size;
};

struct entry_header {
	uint16_t kind, unused;
	uint32_t header_size;
	uint64_t size;
	uint32_t packed_size, unused_too;
	uint16_t minor, major;
	uint32_t architecture;
	uint64_t name, flags, unused_still, unpacked_size;
};

struct choice {
	struct entry_header header;
	const char *data; /* NULL if nothing has been chosen */
};

static GBytes *unpack(struct choice choice, struct error *err)
{
	const struct entry_header *header = &choice.header;
	uint64_t size = header->unpacked_size;

	if (!(header->flags & (PACKED_BY_LZ4 | PACKED_BY_ZSTD)))
		return g_bytes_new(choice.data, header->size);
	if (size > MAX_UNPACKED || header->packed_size > header->size) {
		error_set(err, ENOEXEC,
			  "an entry of the fat binary unpacks to more than 1G, or is damaged");
		return NULL;
	}

	g_autofree char *data = g_malloc(size + 1);
	uint64_t got = header->flags & PACKED_BY_ZSTD
			       ? ZSTD_decompress(data, size, choice.data, header->packed_size)
			       : (uint64_t)LZ4_decompress_safe(choice.data, data,
							       (int)header->packed_size, (int)size);
	if (got != size) {
		error_set(err, ENOEXEC, "a compressed entry of the fat binary is damaged");
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&data), size);
}

/* PTX runs on any later device; a cubin only on those of its own generation. */
static bool suits(const struct entry_header *entry, unsigned architecture)
{
	return entry->architecture <= architecture &&
	       (entry->kind == KIND_PTX || entry->architecture / 10 == architecture / 10);
}

bool fatbin_choose(GBytes *fatbin, unsigned architecture, GBytes **cubin, GBytes **ptx,
		   struct error *err)
{
	g_autoptr(GString) held = g_string_new(NULL);
	struct choice best[KIND_CUBIN + 1] = { 0 };
	struct header header = { 0 };
	struct entry_header entry;
	size_t size;
	const char *data = g_bytes_get_data(fatbin, &size);

	if (size >= sizeof(header))
		memcpy(&header, data, sizeof(header));
	if (header.header_size < sizeof(header) || header.header_size > size ||
	    header.size > size - header.header_size)
		return fail(err, ENOEXEC, "the fat binary is damaged or cut short");

	data += header.header_size;
	for (size = header.size; size >= sizeof(entry);
	     size -= entry.header_size + entry.size, data += entry.header_size + entry.size) {
		memcpy(&entry, data, sizeof(entry));
		if (entry.header_size < sizeof(entry) || entry.header_size > size ||
		    entry.size > size - entry.header_size)
			return fail(err, ENOEXEC, "the fat binary is damaged or cut short");
		if (entry.kind != KIND_PTX && entry.kind != KIND_CUBIN)
			continue;
		g_string_append_printf(held, " %s_%u", entry.kind == KIND_PTX ? "compute" : "sm",
				       entry.architecture);
		if (suits(&entry, architecture) &&
		    entry.architecture >= best[entry.kind].header.architecture)
			best[entry.kind] = (struct choice){ entry, data + entry.header_size };
	}
	if (!best[KIND_PTX].data && !best[KIND_CUBIN].data)
		return fail(err, ENOEXEC, "the fat binary has code for%s, and this device is sm_%u",
			    held->len ? held->str : " nothing", architecture);
	return (!best[KIND_CUBIN].data || (*cubin = unpack(best[KIND_CUBIN], err))) &&
	       (!best[KIND_PTX].data || (*ptx = unpack(best[KIND_PTX], err)));
}
