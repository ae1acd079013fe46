/* The readers for each kind of ELF file. */
#pragma once

#include "format/image/elf_file.h"
#include "format/image/readers.h"

#define OPENMP_NOTES ".note.inteloneompoffload"

bool read_registered(struct description *description, struct elf_file *elf,
		     const struct section *table, struct error *err);
bool read_openmp_container(struct description *description, const struct elf_file *elf,
			   struct error *err);
