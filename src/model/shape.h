/* The dimensions of an array, with the one that varies fastest last. */
#pragma once

#include "base/error.h"
#include "base/scalar_type.h"

#include <stdint.h>

#define MAX_RANK 32

struct shape {
	bool is_known;
	unsigned rank;
	uint64_t sizes[MAX_RANK];
	uint64_t count; /* their product */
};

#define SHAPE_SCALAR ((struct shape){ .is_known = true, .count = 1 })

static inline struct shape shape_of_list(uint64_t count)
{
	return (struct shape){ true, 1, { count }, count };
}

bool shapes_equal(const struct shape *a, const struct shape *b);

/* Adds a last dimension. Fails if the array would be larger than any buffer. */
bool shape_extend(struct shape *shape, uint64_t size, struct error *err);

/* Reads "1000", "4M" or "480x640". */
bool shape_parse(const char *text, struct shape *shape, struct error *err);

static inline uint64_t shape_columns(const struct shape *shape)
{
	return shape->rank > 1 ? shape->sizes[shape->rank - 1] : 1;
}

/* What makes an array of some bytes. */
struct array_type {
	enum scalar_type scalar;
	struct shape shape;
};

static inline uint64_t array_size(const struct array_type *array)
{
	return array->shape.count * scalar_size(array->scalar);
}

/* As many whole numbers as there are in `size` bytes, in one dimension. */
struct array_type array_type_of_list(enum scalar_type scalar, uint64_t size);

bool array_types_equal(const struct array_type *a, const struct array_type *b);

/* These read and write "f32:480x640". A size may be 0, and "f32:()" has no dimension. */
bool array_type_parse(const char *text, struct array_type *array, struct error *err);
void array_type_append(GString *text, const struct array_type *array);
