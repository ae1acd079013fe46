/*
 * The SYCL and OpenMP images that a linked file registers at start-up. The section .tgtimg has each
 * image's address. No symbol leads to the struct that describes a SYCL image, so it is found by the
 * word in it that holds that address.
 */
#include "format/image/host_file.h"

#include "format/image/placement.h"

#include <string.h>

#define SYCL_KIND 4
#define NEWEST_VERSION 3
#define WORD UINT64_C(8)
/* The second word of an entry in the new layout; in the old one it is the name. */
#define NEW_ENTRY_MARK 0x80001
#define MAX_PROPERTIES 1000000

enum { NUMBER = 1, BYTE_ARRAY = 2 };

struct registered {
	uint64_t address, size;
	uint64_t descriptor; /* the address of the struct; 0 if none was found */
	uint64_t tail;	     /* of its pointers to the code, the entries and the properties */
	unsigned version;
};

struct search {
	const struct placement *placement;
	GHashTable *images; /* by address */
};

/* Version 3 has dropped the two pointers that came before the code's. */
static void try_descriptor(uint64_t address, uint64_t value, void *data)
{
	const struct search *search = data;
	struct registered *image = g_hash_table_lookup(search->images, &value);

	for (uint64_t before = 4 * WORD;
	     before <= 6 * WORD && placed_word(search->placement, address + WORD) > value;
	     before += 2 * WORD) {
		uint64_t head = placed_word(search->placement, address - before);
		unsigned version = head & 0xffff;

		if (head >> 32 || (head >> 16 & 0xff) != SYCL_KIND || !version ||
		    (version <= NEWEST_VERSION && (version == 3) != (before == 4 * WORD)) ||
		    !placed_string(search->placement,
				   placed_word(search->placement, address - before + WORD)))
			continue;
		*image = (struct registered){ image->address, image->size, address - before,
					      address, version };
	}
}

/* Reads a pair of pointers. Returns whether all between them is in the file. */
static bool read_range(const struct placement *placement, uint64_t address, uint64_t *begin,
		       uint64_t *end)
{
	*begin = placed_word(placement, address);
	*end = placed_word(placement, address + WORD);

	g_autoptr(GBytes) bytes = placed_bytes(placement, *begin, *end - *begin);
	return bytes || *begin == *end;
}

static bool read_entries(const struct placement *placement, uint64_t address, GPtrArray *symbols)
{
	uint64_t entry, end;

	if (!read_range(placement, address, &entry, &end))
		return false;
	while (entry < end) {
		bool is_new =
			(placed_word(placement, entry + WORD) & UINT32_MAX) == NEW_ENTRY_MARK &&
			!placed_word(placement, entry) && placed_word(placement, entry + 3 * WORD);
		const char *name = placed_string(
			placement, placed_word(placement, entry + (is_new ? 3 : 1) * WORD));

		if (name && *name)
			g_ptr_array_add(symbols, (char *)name);
		entry += MIN((is_new ? 7 : 4) * WORD, end - entry);
	}
	return true;
}

static bool read_property(const struct placement *placement, const char *set, uint64_t address,
			  GPtrArray *properties)
{
	const char *key = placed_string(placement, placed_word(placement, address));
	uint32_t type = placed_word(placement, address + 2 * WORD);
	uint64_t size = placed_word(placement, address + 3 * WORD),
		 skipped = type == BYTE_ARRAY ? MIN(WORD, size) : 0;
	/* An array starts with its count of bits. */
	g_autoptr(GBytes) bytes =
		type == NUMBER
			? NULL
			: placed_bytes(placement, placed_word(placement, address + WORD) + skipped,
				       size - skipped);

	if (!key || (type != NUMBER && !bytes) || properties->len == MAX_PROPERTIES)
		return false;
	properties_add(properties, set, key, size, bytes);
	return true;
}

static bool read_property_sets(const struct placement *placement, uint64_t address,
			       GPtrArray *properties)
{
	uint64_t sets, sets_end, first, end;

	if (!read_range(placement, address, &sets, &sets_end))
		return false;
	for (uint64_t at = 0; at < sets_end - sets; at += 3 * WORD) {
		const char *name = placed_string(placement, placed_word(placement, sets + at));

		if (!name || !read_range(placement, sets + at + WORD, &first, &end))
			return false;
		for (uint64_t offset = 0; offset < end - first; offset += 4 * WORD)
			if (!read_property(placement, name, first + offset, properties))
				return false;
	}
	return true;
}

static bool read_sycl(struct description *description, const struct placement *placement,
		      const struct registered *image, struct error *err)
{
	g_autoptr(GPtrArray) properties = properties_create(), symbols = g_ptr_array_new();
	/* The size in .tgtimg is what a compressed image unpacks to. */
	g_autoptr(GBytes) stored =
		placed_bytes(placement, image->address,
			     placed_word(placement, image->tail + WORD) - image->address);
	struct label label = { .properties = properties, .symbols = symbols, .is_sycl = true };

	if (image->version > NEWEST_VERSION)
		return fail_version(err, "a SYCL image's descriptor", image->version);
	if (!stored || !read_entries(placement, image->tail + 2 * WORD, symbols) ||
	    !read_property_sets(placement, image->tail + 4 * WORD, properties))
		return fail_damaged(err, "a SYCL image's descriptor");
	label.target = placed_string(placement, placed_word(placement, image->descriptor + WORD));
	label.compile_options =
		placed_string(placement, placed_word(placement, image->descriptor + 2 * WORD));
	label.link_options =
		placed_string(placement, placed_word(placement, image->descriptor + 3 * WORD));

	g_autoptr(GBytes) code = bytes_start_with(stored, "\x28\xb5\x2f\xfd")
					 ? unpack_nested(description, PACKED_BY_ZSTD, stored,
							 unpacked_size_of_frame(stored), err)
					 : g_bytes_ref(stored);
	return code && read_nested(description, code, &label, err);
}

static bool read_other(struct description *description, const struct placement *placement,
		       const struct registered *image, struct error *err)
{
	g_autoptr(GBytes) code = placed_bytes(placement, image->address, image->size);

	return code ? read_nested(description, code, &(struct label){ 0 }, err)
		    : fail_damaged(err, "the section .tgtimg");
}

bool read_registered(struct description *description, struct elf_file *elf,
		     const struct section *table, struct error *err)
{
	AUTO(placement) placement = placement_create(elf);
	size_t count = g_bytes_get_size(table->data) / (2 * WORD);
	g_autofree struct registered *images = g_new0(struct registered, count);
	g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (size_t i = 0; i < count; i++) {
		images[i].address = placed_word(placement, table->header.sh_addr + 2 * i * WORD);
		images[i].size = placed_word(placement, table->header.sh_addr + (2 * i + 1) * WORD);
		g_hash_table_insert(by_address, &images[i].address, &images[i]);
	}
	placement_search(placement, by_address, try_descriptor,
			 &(struct search){ placement, by_address });
	for (size_t i = 0; i < count; i++)
		if (images[i].address && !(images[i].descriptor ? read_sycl : read_other)(
						 description, placement, &images[i], err))
			return false;
	return true;
}
