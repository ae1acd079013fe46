/* Numbers of each machine type, from and to text. Thread-safe. */
#pragma once

#include "base/error.h"
#include "base/scalar_type.h"

/* No formatted number is longer. */
#define SCALAR_TEXT_MAX 56

/* Whether the text is a number, whatever its size. */
bool scalar_is_number(const char *text, size_t length);

/* Whether it is true or false, in any case. An integer takes them as 1 and 0. */
bool scalar_is_truth(const char *text, size_t length);

/*
 * Fails with EINVAL unless the text is a number that fits. Fractions round to the nearest. A
 * complex number is written as in Python: 1, 2j, 1+2j or (1+2j).
 */
bool scalar_parse(enum scalar_type type, const char *text, size_t length, void *value,
		  struct error *err);

/*
 * The quick way through long lists: reads a number in the most usual form at the start of the text,
 * and returns its end. NULL leaves it to scalar_parse(), and says nothing about it.
 */
const char *scalar_parse_usual(enum scalar_type type, const char *text, const char *end,
			       void *value);

/* Writes the shortest text that reads back to the same bits, with no NUL. Returns its end. */
char *scalar_format(enum scalar_type type, const void *value, char *text);

/* The value of these bits, for a real type of fewer than 32. */
double scalar_widen(enum scalar_type type, uint64_t bits);
