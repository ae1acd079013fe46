/* A host file as it would lie in memory, with its pointers relocated. Nothing is loaded. */
#pragma once

#include "format/image/elf_file.h"

#include <stdint.h>

/* Gives the sections of an object file addresses. */
struct placement *placement_create(struct elf_file *elf);
void placement_destroy(struct placement *placement);
DEFINE_AUTO(placement, placement_destroy)

/* These give NULL or 0 for what is not in the file. */
GBytes *placed_bytes(const struct placement *placement, uint64_t address, uint64_t size);
const char *placed_string(const struct placement *placement, uint64_t address);
uint64_t placed_word(const struct placement *placement, uint64_t address);

/* Calls `found` for each word of data that holds one of `values`, a set of pointers to uint64_t. */
void placement_search(const struct placement *placement, GHashTable *values,
		      void (*found)(uint64_t address, uint64_t value, void *data), void *data);
