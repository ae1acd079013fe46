#include "image/cuda.h"

#include <gelf.h>
#include <string.h>

#define STO_ENTRY 0x10

/* The records of a section .nv.info.KERNEL. */
enum { FORMAT_SIZED = 4 };
enum { REQUIRED_GROUP = 0x10, PARAMETER = 0x17, LARGE_PARAMETER = 0x45 };

struct record {
	uint8_t format, attribute;
	uint16_t size;
};

struct parameter_record {
	uint32_t unused;
	uint16_t index, offset;
	uint32_t size_and_flags;
};

struct facts {
	uint32_t count;
	uint32_t sizes[MAX_PARAMETERS];
	uint32_t required_group[3];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static bool take_record(struct facts *facts, struct record record, const char *data)
{
	struct parameter_record parameter;

	if (record.attribute == REQUIRED_GROUP && record.size == sizeof(facts->required_group))
		memcpy(facts->required_group, data, record.size);
	if (record.attribute != PARAMETER && record.attribute != LARGE_PARAMETER)
		return true;
	if (record.size < sizeof(parameter))
		return false;
	memcpy(&parameter, data, sizeof(parameter));
	if (parameter.index >= MAX_PARAMETERS)
		return false;
	facts->sizes[parameter.index] = record.attribute == PARAMETER
						? parameter.size_and_flags >> 18
						: parameter.size_and_flags & 0xffff;
	facts->count = MAX(facts->count, parameter.index + 1U);
	return true;
}

static bool read_facts(const Elf_Data *section, struct facts *facts)
{
	struct record record;

	if (!section || !section->d_buf)
		return false;
	for (size_t at = 0; at + sizeof(record) <= section->d_size;) {
		memcpy(&record, (const char *)section->d_buf + at, sizeof(record));
		at += sizeof(record);
		if (record.format != FORMAT_SIZED)
			continue;
		if (record.size > section->d_size - at ||
		    !take_record(facts, record, (const char *)section->d_buf + at))
			return false;
		at += record.size;
	}
	for (unsigned i = 0; i < facts->count; i++)
		if (!facts->sizes[i])
			return false;
	return true;
}

static bool add_kernel(GHashTable *sections, const char *symbol, GPtrArray *signatures,
		       struct error *err)
{
	g_autofree char *section = g_strconcat(".nv.info.", symbol, NULL);
	struct facts facts = { 0 };

	if (!read_facts(elf_rawdata(g_hash_table_lookup(sections, section), NULL), &facts))
		return fail(err, ENOEXEC,
			    "the cubin's record of the parameters of %s makes no sense", symbol);

	struct signature *signature = signature_create(symbol, symbol, facts.count);
	signature->cuda_vectors = true;
	memcpy(signature->required_group, facts.required_group, sizeof(facts.required_group));
	for (unsigned i = 0; i < facts.count; i++)
		signature->parameters[i].size = facts.sizes[i];
	g_ptr_array_add(signatures, signature);
	return true;
}

static const char *section_name(Elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	size_t names;
	const char *name =
		section && !elf_getshdrstrndx(elf, &names) && gelf_getshdr(section, &header)
			? elf_strptr(elf, names, header.sh_name)
			: NULL;

	return name ? name : "";
}

/* The compiler's own variables, such as the text of a printf, are left out. */
static void add_global(const char *section, const char *symbol, uint64_t size, GPtrArray *globals)
{
	bool constant = g_str_has_prefix(section, ".nv.constant");

	if ((constant || g_str_has_prefix(section, ".nv.global")) && size &&
	    !strpbrk(symbol, "$.") && !g_str_has_prefix(symbol, "__"))
		globals_add(globals, symbol, symbol, size, constant);
}

bool cubin_read(GBytes *cubin, GPtrArray *signatures, GPtrArray *globals, struct error *err)
{
	size_t size = g_bytes_get_size(cubin);
	g_autofree char *copy = g_memdup2(g_bytes_get_data(cubin, NULL),
					  size); /* aligned, and libelf's to change */
	g_autoptr(GHashTable) sections = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Elf) elf = elf_version(EV_CURRENT) && copy ? elf_memory(copy, size) : NULL;
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
		g_hash_table_insert(sections, (char *)section_name(elf, section), section);

	Elf_Scn *table = g_hash_table_lookup(sections, ".symtab");
	Elf_Data *symbols = table && gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
	if (!symbols)
		return fail(err, ENOEXEC, "the cubin is damaged or cut short");

	for (int i = 0; gelf_getsym(symbols, i, &entry); i++) {
		const char *symbol = elf_strptr(elf, header.sh_link, entry.st_name);

		if (!symbol || !*symbol || entry.st_shndx == SHN_UNDEF)
			continue;
		if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_other & STO_ENTRY &&
		    !add_kernel(sections, symbol, signatures, err))
			return false;
		if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
			add_global(section_name(elf, elf_getscn(elf, entry.st_shndx)), symbol,
				   entry.st_size, globals);
	}
	return true;
}
