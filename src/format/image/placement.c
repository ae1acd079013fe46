#include "format/image/placement.h"

#include "base/units.h"
#include "format/image/bytes.h"

#include <stdlib.h>

#define OBJECT_BASE 0x10000

struct relocation {
	uint64_t address, value;
};

struct placement {
	GPtrArray *sections; /* that are in memory, by address */
	GArray *relocations; /* by address */
};

static int compare_addresses(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_sections(const void *a, const void *b)
{
	return compare_addresses((*(struct section *const *)a)->header.sh_addr,
				 (*(struct section *const *)b)->header.sh_addr);
}

static int compare_relocations(const void *a, const void *b)
{
	return compare_addresses(((const struct relocation *)a)->address,
				 ((const struct relocation *)b)->address);
}

static uint64_t symbol_address(const struct elf_file *elf, Elf_Data *symbols, uint64_t index)
{
	GElf_Sym symbol;

	if (!symbols || !gelf_getsym(symbols, (int)index, &symbol))
		return 0;

	const struct section *home =
		elf->header.e_type == ET_REL ? elf_section_at(elf, symbol.st_shndx) : NULL;
	return symbol.st_value + (home ? home->header.sh_addr : 0);
}

/* Only whole pointers matter. Packed relative relocations leave the right value in place. */
static void read_relocations(struct placement *placement, const struct elf_file *elf,
			     const struct section *table)
{
	const struct section *symbols = elf_section_at(elf, table->header.sh_link),
			     *target = elf_section_at(elf, table->header.sh_info);
	Elf_Data *entries = elf_getdata(table->handle, NULL),
		 *symbol_data = symbols ? elf_getdata(symbols->handle, NULL) : NULL;
	bool is_object = elf->header.e_type == ET_REL;
	GElf_Rela entry;

	if (!entries || (is_object && (!target || !(target->header.sh_flags & SHF_ALLOC))))
		return;
	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		struct relocation relocation = {
			entry.r_offset + (is_object ? target->header.sh_addr : 0), entry.r_addend
		};
		uint64_t type = GELF_R_TYPE(entry.r_info);

		if (type == R_X86_64_64 || type == R_AARCH64_ABS64)
			relocation.value +=
				symbol_address(elf, symbol_data, GELF_R_SYM(entry.r_info));
		else if (type != R_X86_64_RELATIVE && type != R_AARCH64_RELATIVE)
			continue;
		g_array_append_val(placement->relocations, relocation);
	}
}

struct placement *placement_create(struct elf_file *elf)
{
	struct placement *placement = g_new(struct placement, 1);
	/* Sections may claim the same bytes over and over. */
	uint64_t next = OBJECT_BASE, left = g_bytes_get_size(elf->file);

	*placement = (struct placement){ g_ptr_array_new(),
					 g_array_new(FALSE, FALSE, sizeof(struct relocation)) };
	for (int pass = 0; pass < 2; pass++) {
		for (unsigned i = 0; i < elf->sections->len; i++) {
			struct section *section = elf_section_at(elf, i);
			size_t size = g_bytes_get_size(section->data);
			bool relocates = section->header.sh_type == SHT_RELA;

			if (relocates != pass || !size || size > left ||
			    !(relocates || section->header.sh_flags & SHF_ALLOC))
				continue;
			left -= size;
			if (relocates) {
				read_relocations(placement, elf, section);
				continue;
			}
			if (elf->header.e_type == ET_REL)
				section->header.sh_addr = next;
			next += round_up(size + 1, 64);
			g_ptr_array_add(placement->sections, section);
		}
	}
	g_ptr_array_sort(placement->sections, compare_sections);
	g_array_sort(placement->relocations, compare_relocations);
	return placement;
}

void placement_destroy(struct placement *placement)
{
	g_ptr_array_unref(placement->sections);
	g_array_unref(placement->relocations);
	g_free(placement);
}

/* The last section that starts at or before the address. */
static const struct section *section_for(const struct placement *placement, uint64_t address)
{
	unsigned low = 0, high = placement->sections->len;

	while (low < high) {
		unsigned middle = (low + high) / 2;

		if (((struct section *)placement->sections->pdata[middle])->header.sh_addr <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? placement->sections->pdata[low - 1] : NULL;
}

GBytes *placed_bytes(const struct placement *placement, uint64_t address, uint64_t size)
{
	const struct section *section = section_for(placement, address);

	return section ? bytes_slice(section->data, address - section->header.sh_addr, size) : NULL;
}

const char *placed_string(const struct placement *placement, uint64_t address)
{
	const struct section *section = section_for(placement, address);

	return section ? bytes_string(section->data, address - section->header.sh_addr) : NULL;
}

uint64_t placed_word(const struct placement *placement, uint64_t address)
{
	const GArray *all = placement->relocations;
	const struct relocation *relocation =
		all->len ? bsearch(&(struct relocation){ address }, all->data, all->len,
				   sizeof(*relocation), compare_relocations)
			 : NULL;
	const struct section *section = section_for(placement, address);
	uint64_t word = 0;

	if (section)
		BYTES_READ(section->data, address - section->header.sh_addr, word);
	return relocation ? relocation->value : word;
}

void placement_search(const struct placement *placement, GHashTable *values,
		      void (*found)(uint64_t address, uint64_t value, void *data), void *data)
{
	for (unsigned i = 0; i < placement->relocations->len; i++) {
		const struct relocation *relocation =
			&g_array_index(placement->relocations, struct relocation, i);

		if (g_hash_table_contains(values, &relocation->value))
			found(relocation->address, relocation->value, data);
	}
	for (unsigned i = 0; i < placement->sections->len; i++) {
		const struct section *section = placement->sections->pdata[i];
		uint64_t word;

		if (!g_str_has_prefix(section->name, ".data") &&
		    !g_str_has_prefix(section->name, ".rodata"))
			continue;
		for (uint64_t at = -section->header.sh_addr % sizeof(word);
		     BYTES_READ(section->data, at, word); at += sizeof(word))
			if (word && g_hash_table_contains(values, &word))
				found(section->header.sh_addr + at, word, data);
	}
}
