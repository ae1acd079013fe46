#include "model/shape.h"

#include "base/words.h"

#include <inttypes.h>
#include <string.h>

#define MAX_COUNT (UINT64_C(1) << 50)
#define NO_DIMENSION "()"

bool shape_extend(struct shape *shape, uint64_t size, struct error *err)
{
	if (shape->rank == MAX_RANK)
		return fail(err, E2BIG, "a shape may have at most %d dimensions", MAX_RANK);
	if (size > MAX_COUNT || __builtin_mul_overflow(shape->count, size, &shape->count) ||
	    shape->count > MAX_COUNT)
		return fail(err, E2BIG, "a shape may have at most 2^50 numbers");
	shape->sizes[shape->rank++] = size;
	return true;
}

static bool parse_sizes(const char *text, struct shape *shape, struct error *err)
{
	*shape = SHAPE_SCALAR;
	do {
		size_t length = strcspn(text, "x");
		uint64_t size;

		if (!size_parse(text, length, &size, err) || !shape_extend(shape, size, err))
			return false;
		text += length;
	} while (*text++);
	return true;
}

bool shape_parse(const char *text, struct shape *shape, struct error *err)
{
	return parse_sizes(text, shape, err) &&
	       (shape->count || fail(err, EINVAL, "a shape cannot have a size of 0"));
}

struct array_type array_type_of_list(enum scalar_type scalar, uint64_t size)
{
	return (struct array_type){ scalar, shape_of_list(size / scalar_size(scalar)) };
}

bool shapes_equal(const struct shape *a, const struct shape *b)
{
	return a->rank == b->rank && !memcmp(a->sizes, b->sizes, a->rank * sizeof(*a->sizes));
}

bool array_types_equal(const struct array_type *a, const struct array_type *b)
{
	return a->scalar == b->scalar && shapes_equal(&a->shape, &b->shape);
}

bool array_type_parse(const char *text, struct array_type *array, struct error *err)
{
	const char *colon = strchr(text, ':');

	if (!colon || !scalar_type_from_name(text, colon - text, &array->scalar))
		return fail(err, EINVAL,
			    "expected a type and a shape such as f32:480x640, not '%.80s'", text);
	array->shape = SHAPE_SCALAR;
	return !strcmp(colon + 1, NO_DIMENSION) || parse_sizes(colon + 1, &array->shape, err);
}

void array_type_append(GString *text, const struct array_type *array)
{
	g_string_append_printf(text, "%s:%s", scalar_name(array->scalar),
			       array->shape.rank ? "" : NO_DIMENSION);
	for (unsigned i = 0; i < array->shape.rank; i++)
		g_string_append_printf(text, "%s%" PRIu64, i ? "x" : "", array->shape.sizes[i]);
}
