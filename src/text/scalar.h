/* Numbers of each machine type, from and to text. Thread-safe. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Stored in program binaries: add to the end. */
enum scalar_type {
	SCALAR_I8,
	SCALAR_U8,
	SCALAR_I16,
	SCALAR_U16,
	SCALAR_I32,
	SCALAR_U32,
	SCALAR_I64,
	SCALAR_U64,
	SCALAR_F16,
	SCALAR_BF16,
	SCALAR_F32,
	SCALAR_F64,
	SCALAR_TYPE_COUNT,
};

/* No formatted number is longer. */
#define SCALAR_TEXT_MAX 32

const char *scalar_name(enum scalar_type type);
size_t scalar_size(enum scalar_type type);
bool scalar_is_integer(enum scalar_type type);
bool scalar_type_from_name(const char *name, size_t length, enum scalar_type *type);

/* Whether the text is a number, whatever its size. */
bool scalar_is_number(const char *text, size_t length);

/* Fails with EINVAL unless the text is a number that fits. Fractions round to the nearest. */
bool scalar_parse(enum scalar_type type, const char *text, size_t length, void *value,
		  struct error *err);

/* Writes the shortest text that reads back to the same bits, with no NUL. Returns its end. */
char *scalar_format(enum scalar_type type, const void *value, char *text);
