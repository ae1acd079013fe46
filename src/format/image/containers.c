/* LLVM's wrappers: OffloadBinary, and the files of clang-offload-bundler. */
#include "format/image/readers.h"

#include "base/units.h"

#include <string.h>

#define MAX_STRINGS 256
#define LONGEST_BUNDLE_ID 4096

struct offload_header {
	char magic[4];
	uint32_t version;
	uint64_t size, entry_offset, entry_size;
};

struct offload_entry {
	uint16_t image_kind, offload_kind;
	uint32_t flags;
	uint64_t strings_offset, string_count, image_offset, image_size;
};

struct bundle {
	uint64_t offset, size, id_length;
};

static const char *find_string(GBytes *record, const struct offload_entry *entry, const char *key)
{
	uint64_t pair[2];

	for (uint64_t i = 0; i < MIN(entry->string_count, MAX_STRINGS) &&
			     BYTES_READ(record, entry->strings_offset + i * sizeof(pair), pair);
	     i++)
		if (!g_strcmp0(bytes_string(record, pair[0]), key))
			return bytes_string(record, pair[1]);
	return NULL;
}

static bool read_offload_record(struct description *description, GBytes *record,
				uint64_t entry_offset, struct error *err)
{
	struct offload_entry entry;
	g_autoptr(GBytes) image =
		BYTES_READ(record, entry_offset, entry)
			? bytes_slice(record, entry.image_offset, entry.image_size)
			: NULL;

	if (!image)
		return fail_damaged(err, "the OffloadBinary");

	const char *triple = find_string(record, &entry, "triple"),
		   *architecture = find_string(record, &entry, "arch");
	g_autofree char *target =
		g_strstrip(g_strjoin(" ", triple ? triple : "", architecture, NULL));
	return read_nested(description, image,
			   &(struct label){ target, find_string(record, &entry, "compile-opts"),
					    find_string(record, &entry, "link-opts") },
			   err);
}

bool read_offload_binaries(struct description *description, GBytes *file, struct error *err)
{
	struct offload_header header;

	for (uint64_t at = 0; at < g_bytes_get_size(file); at += round_up(header.size, 8)) {
		g_autoptr(GBytes) record =
			BYTES_READ(file, at, header) ? bytes_slice(file, at, header.size) : NULL;

		if (!record || header.size < sizeof(header) ||
		    !bytes_start_with(record, "\x10\xff\x10\xad"))
			return fail_damaged(err, "the OffloadBinary");
		if (header.version != 1)
			return fail_version(err, "the OffloadBinary", header.version);
		if (!read_offload_record(description, record, header.entry_offset, err))
			return false;
	}
	return true;
}

bool read_bundle(struct description *description, GBytes *file, struct error *err)
{
	uint64_t at = strlen(BUNDLE_MAGIC), count;
	struct bundle bundle;

	if (!BYTES_READ(file, at, count))
		return fail_damaged(err, "the offload bundle");
	for (at += sizeof(count); count; count--, at += sizeof(bundle) + bundle.id_length) {
		bool whole = BYTES_READ(file, at, bundle) && bundle.id_length <= LONGEST_BUNDLE_ID;
		g_autoptr(GBytes) name =
			whole ? bytes_slice(file, at + sizeof(bundle), bundle.id_length) : NULL;
		g_autoptr(GBytes) image =
			name ? bytes_slice(file, bundle.offset, bundle.size) : NULL;

		if (!image)
			return fail_damaged(err, "the offload bundle");

		g_autofree char *id = bytes_text(name);
		if (!read_bundled(description, image, id, err))
			return false;
	}
	return true;
}

bool read_bundled(struct description *description, GBytes *image, const char *id, struct error *err)
{
	const char *dash = strchr(id, '-');

	return g_str_has_prefix(id, "host-") || !g_bytes_get_size(image) ||
	       read_nested(description, image, &(struct label){ dash ? dash + 1 : id }, err);
}

/* Version 2 added the size of the whole, and version 3 widened both sizes. */
bool read_compressed_bundle(struct description *description, GBytes *file, struct error *err)
{
	struct {
		char magic[4];
		uint16_t version, method;
	} header;
	uint64_t total = g_bytes_get_size(file), size = 0, at = sizeof(header);

	if (!BYTES_READ(file, 0, header) || header.method > PACKED_BY_ZSTD)
		return fail_damaged(err, "the compressed bundle");
	if (header.version < 1 || header.version > 3)
		return fail_version(err, "the compressed bundle", header.version);

	size_t width = header.version == 3 ? sizeof(uint64_t) : sizeof(uint32_t);
	if (header.version > 1) {
		bytes_read(file, at, &total, width);
		at += width;
	}
	bytes_read(file, at, &size, width);
	at += width + sizeof(uint64_t); /* and a hash */

	g_autoptr(GBytes) packed = bytes_slice(file, at, total - at);
	if (!packed)
		return fail_damaged(err, "the compressed bundle");

	g_autoptr(GBytes) bundle = unpack_nested(description, header.method, packed, size, err);
	return bundle && read_nested(description, bundle, &(struct label){ 0 }, err);
}
