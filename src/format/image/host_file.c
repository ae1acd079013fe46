/* Tells ELF files apart, and finds the sections of a host file that hold device code. */
#include "format/image/host_file.h"

#include <string.h>

static bool read_section(struct description *description, struct elf_file *elf,
			 const struct section *section, struct error *err)
{
	const char *name = section->name;

	if (!g_bytes_get_size(section->data))
		return true;
	if (!strcmp(name, ".tgtimg"))
		return read_registered(description, elf, section, err);
	if (!strcmp(name, ".nv_fatbin") || !strcmp(name, "__nv_relfatbin") ||
	    !strcmp(name, ".llvm.offloading") || !strcmp(name, ".hip_fatbin"))
		return read_nested(description, section->data, &(struct label){ 0 }, err);
	/* Once linked, such a section holds several images, which .tgtimg tells apart. */
	if (g_str_has_prefix(name, BUNDLE_MAGIC) && section->header.sh_flags & SHF_EXCLUDE)
		return read_bundled(description, section->data, name + strlen(BUNDLE_MAGIC), err);
	return true;
}

bool read_elf(struct description *description, GBytes *file, struct error *err)
{
	/* Intel's CPU runtime leaves the version out of its binaries, and libelf refuses them. */
	if (bytes_start_with(file, ELFMAG "\2\1") && g_bytes_get_size(file) >= sizeof(Elf64_Ehdr) &&
	    ((const uint8_t *)g_bytes_get_data(file, NULL))[EI_VERSION] == EV_NONE)
		return unit_add(description, IMAGE_VENDOR, file);

	AUTO(elf_file) elf = elf_file_open(file, err);
	if (!elf)
		return false;
	if (elf->header.e_machine == EM_CUDA)
		return read_cubin(description, file, err);
	if (elf->header.e_machine == EM_NONE && elf_section_named(elf, OPENMP_NOTES))
		return read_openmp_container(description, elf, err);
	if (description->depth)
		return unit_add(description, IMAGE_VENDOR, file);

	for (unsigned i = 0; i < elf->sections->len; i++)
		if (!read_section(description, elf, elf_section_at(elf, i), err))
			return false;
	/* A driver's own binary is an ELF file too, but no executable and no library. */
	if (!description->units->len && elf->header.e_machine != EM_X86_64 &&
	    elf->header.e_machine != EM_AARCH64)
		unit_add(description, IMAGE_VENDOR, file);
	return true;
}
