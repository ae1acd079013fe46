#include "format/image/elf_file.h"

#include "format/image/bytes.h"

#include <string.h>

static void clear_section(void *section)
{
	g_bytes_unref(((struct section *)section)->data);
}

static bool read_sections(struct elf_file *elf)
{
	size_t count, names;

	/* libelf takes a file whose table of sections is cut off as having none. */
	if (elf_getshdrnum(elf->elf, &count) || (elf->header.e_shoff && !count) ||
	    elf_getshdrstrndx(elf->elf, &names))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct section section = { .handle = elf_getscn(elf->elf, i) };

		if (!gelf_getshdr(section.handle, &section.header))
			return false;
		section.name = elf_strptr(elf->elf, names, section.header.sh_name);
		if (!section.name)
			section.name = "";
		section.data = !i || section.header.sh_type == SHT_NOBITS
				       ? g_bytes_new(NULL, 0)
				       : bytes_slice(elf->file, section.header.sh_offset,
						     section.header.sh_size);
		if (!section.data)
			return false;
		g_array_append_val(elf->sections, section);
	}
	return true;
}

struct elf_file *elf_file_open(GBytes *file, struct error *err)
{
	AUTO(elf_file) elf = g_new0(struct elf_file, 1);
	size_t size;
	const void *data = g_bytes_get_data(file, &size);

	/* Inside a container it may lie anywhere. In our own byte order, libelf only reads it. */
	elf->file =
		(uintptr_t)data % sizeof(uint64_t) ? g_bytes_new(data, size) : g_bytes_ref(file);
	elf->sections = g_array_new(FALSE, FALSE, sizeof(struct section));
	g_array_set_clear_func(elf->sections, clear_section);
	if (!bytes_start_with(file, ELFMAG "\2\1")) {
		error_set(err, ENOEXEC, "the ELF file is not 64-bit and little-endian");
		return NULL;
	}
	elf_version(EV_CURRENT);
	elf->elf = elf_memory((char *)g_bytes_get_data(elf->file, NULL), size);
	if (!elf->elf || !gelf_getehdr(elf->elf, &elf->header) || !read_sections(elf)) {
		error_set(err, ENOEXEC, "the ELF file is damaged or cut short");
		return NULL;
	}
	return g_steal_pointer(&elf);
}

void elf_file_close(struct elf_file *elf)
{
	if (!elf)
		return;
	g_array_unref(elf->sections);
	elf_end(elf->elf);
	g_bytes_unref(elf->file);
	g_free(elf);
}

struct section *elf_section_at(const struct elf_file *elf, uint64_t index)
{
	return index < elf->sections->len ? &g_array_index(elf->sections, struct section, index)
					  : NULL;
}

struct section *elf_section_named(const struct elf_file *elf, const char *name)
{
	for (unsigned i = 0; i < elf->sections->len; i++)
		if (!strcmp(elf_section_at(elf, i)->name, name))
			return elf_section_at(elf, i);
	return NULL;
}
