/* Reading input that may be cut short or lie about its sizes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool bytes_read(GBytes *bytes, uint64_t offset, void *value, size_t size);
#define BYTES_READ(bytes, offset, value) bytes_read(bytes, offset, &(value), sizeof(value))

bool bytes_start_with(GBytes *bytes, const char *magic);

/* These return NULL if what is asked for is not all there. */
GBytes *bytes_slice(GBytes *bytes, uint64_t offset, uint64_t size);
const char *bytes_string(GBytes *bytes, uint64_t offset);

/* All of it, or up to its first NUL. */
char *bytes_text(GBytes *bytes);
