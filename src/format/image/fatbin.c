#include "format/image/cuda.h"

#include "format/image/bytes.h"

#define MAGIC 0xba55ed50

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_EXACT = 0x100000, FLAG_FAMILY = 0x200000 };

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

GBytes *fatbin_cut(GBytes *bytes)
{
	struct header header;

	if (!BYTES_READ(bytes, 0, header) || header.magic != MAGIC ||
	    header.header_size != sizeof(header) || header.size > g_bytes_get_size(bytes))
		return NULL;
	return bytes_slice(bytes, 0, sizeof(header) + header.size);
}

static void clear_entry(void *entry)
{
	g_bytes_unref(((struct fatbin_entry *)entry)->data);
}

GArray *fatbin_entries(GBytes *fatbin, struct error *err)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct fatbin_entry));
	struct entry_header header;

	g_array_set_clear_func(entries, clear_entry);
	for (uint64_t at = sizeof(struct header); BYTES_READ(fatbin, at, header);
	     at += header.header_size + header.size) {
		g_autoptr(GBytes) data =
			header.header_size >= sizeof(header)
				? bytes_slice(fatbin, at + header.header_size, header.size)
				: NULL;
		bool is_packed = header.flags & (FLAG_LZ4 | FLAG_ZSTD);

		if (!data || (is_packed && header.packed_size > header.size)) {
			error_set(err, ENOEXEC, "the fat binary is damaged or cut short");
			return NULL;
		}
		if (header.kind != KIND_PTX && header.kind != KIND_CUBIN)
			continue;

		struct fatbin_entry entry = {
			header.kind == KIND_PTX,
			header.architecture,
			header.flags & FLAG_EXACT    ? TARGET_EXACT
			: header.flags & FLAG_FAMILY ? TARGET_FAMILY
						     : TARGET_PORTABLE,
			bytes_slice(data, 0, is_packed ? header.packed_size : header.size),
			is_packed,
			header.flags & FLAG_ZSTD ? PACKED_BY_ZSTD : PACKED_BY_LZ4,
			header.unpacked_size
		};
		g_array_append_val(entries, entry);
	}
	return g_steal_pointer(&entries);
}

char *fatbin_targets(const GArray *entries)
{
	static const char *const suffixes[] = {
		[TARGET_PORTABLE] = "", [TARGET_FAMILY] = "f", [TARGET_EXACT] = "a"
	};
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < entries->len; i++) {
		const struct fatbin_entry *entry = &g_array_index(entries, struct fatbin_entry, i);

		g_string_append_printf(text, "%s%s_%u%s", i ? " " : "",
				       entry->is_ptx ? "compute" : "sm", entry->architecture,
				       suffixes[entry->specificity]);
	}
	return g_string_free(text, FALSE);
}

/* The first digits, except for sm_101, which was renamed sm_110. */
static unsigned generation(unsigned architecture)
{
	return architecture == 101 ? 11 : architecture / 10;
}

/* Portable PTX runs on any later device; other code at most on those of its own generation. */
static bool suits(const struct fatbin_entry *entry, unsigned architecture)
{
	if (entry->specificity == TARGET_EXACT)
		return entry->architecture == architecture;
	return entry->architecture <= architecture &&
	       ((entry->is_ptx && entry->specificity == TARGET_PORTABLE) ||
		generation(entry->architecture) == generation(architecture));
}

static bool is_better(const struct fatbin_entry *a, const struct fatbin_entry *b)
{
	return a->architecture != b->architecture ? a->architecture > b->architecture
						  : a->specificity > b->specificity;
}

static bool take_best(const GArray *entries, bool is_ptx, unsigned architecture, GBytes **code,
		      struct error *err)
{
	const struct fatbin_entry *best = NULL;

	for (unsigned i = 0; i < entries->len; i++) {
		const struct fatbin_entry *entry = &g_array_index(entries, struct fatbin_entry, i);

		if (entry->is_ptx == is_ptx && suits(entry, architecture) &&
		    (!best || is_better(entry, best)))
			best = entry;
	}
	if (best)
		*code = best->is_packed ? unpack(best->packing, best->data, best->size, err)
					: g_bytes_ref(best->data);
	return !best || *code;
}

bool fatbin_choose(GBytes *fatbin, unsigned architecture, GBytes **cubin, GBytes **ptx,
		   struct error *err)
{
	g_autoptr(GArray) entries = fatbin_entries(fatbin, err);

	if (!entries || !take_best(entries, false, architecture, cubin, err) ||
	    !take_best(entries, true, architecture, ptx, err))
		return false;

	g_autofree char *targets = fatbin_targets(entries);
	return *cubin || *ptx ||
	       fail(err, ENOEXEC, "the fat binary has code for %s: compile it for sm_%u", targets,
		    architecture);
}
