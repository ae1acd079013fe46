/* Numbers of each machine type, from and to text. Thread-safe. */
#pragma once

#include "base/error.h"
#include "text/scalar_type.h"

/* No formatted number is longer. */
#define SCALAR_TEXT_MAX 32

/* Whether the text is a number, whatever its size. */
bool scalar_is_number(const char *text, size_t length);

/* Fails with EINVAL unless the text is a number that fits. Fractions round to the nearest. */
bool scalar_parse(enum scalar_type type, const char *text, size_t length, void *value,
		  struct error *err);

/* Writes the shortest text that reads back to the same bits, with no NUL. Returns its end. */
char *scalar_format(enum scalar_type type, const void *value, char *text);
