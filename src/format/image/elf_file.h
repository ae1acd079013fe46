/* A 64-bit little-endian ELF file, through libelf. */
#pragma once

#include "base/auto.h"
#include "base/error.h"

#include <gelf.h>

struct section {
	const char *name;
	GElf_Shdr header;
	GBytes *data; /* empty if the file does not hold it */
	Elf_Scn *handle;
};

struct elf_file {
	Elf *elf;
	GBytes *file;
	GElf_Ehdr header;
	GArray *sections; /* by index */
};

/* Fails with ENOEXEC. */
struct elf_file *elf_file_open(GBytes *file, struct error *err);
void elf_file_close(struct elf_file *elf);
DEFINE_AUTO(elf_file, elf_file_close)

/* These return NULL if there is none. */
struct section *elf_section_at(const struct elf_file *elf, uint64_t index);
struct section *elf_section_named(const struct elf_file *elf, const char *name);
