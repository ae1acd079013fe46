#include "comparison.h"

#include "base/scalar.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAGNITUDES_SAMPLED 4096
/* Larger numbers are taken for marks, such as FLT_MAX for "not reached". */
#define LARGEST_TYPICAL 1e30

static const double usual_tolerances[SCALAR_TYPE_COUNT] = {
	[SCALAR_F64] = 1e-10, [SCALAR_F32] = 1e-4,   [SCALAR_F16] = 5e-3,
	[SCALAR_BF16] = 3e-2, [SCALAR_E4M3] = 0.125, [SCALAR_E5M2] = 0.25,
};

static uint64_t read_bits(enum scalar_type type, const void *number)
{
	uint64_t bits = 0;

	memcpy(&bits, number, scalar_size(type));
	return bits;
}

/* A long double holds every integer of 64 bits. The type is not complex. */
static long double read_real(enum scalar_type type, const void *number)
{
	const struct layout *layout = &scalar_layouts[type];
	union {
		float single;
		double wide;
	} real;

	if (type == SCALAR_F32) {
		memcpy(&real.single, number, sizeof(real.single));
		return real.single;
	}
	if (type == SCALAR_F64) {
		memcpy(&real.wide, number, sizeof(real.wide));
		return real.wide;
	}

	uint64_t bits = read_bits(type, number);
	if (layout->fraction_bits)
		return scalar_widen(type, bits);
	return layout->is_signed && bits >> (layout->bits - 1)
		       ? (long double)bits - ldexpl(1, layout->bits)
		       : (long double)bits;
}

/* The lower quartile of the sizes of the numbers, without zeros and marks. */
static double typical_magnitude(const struct expected *expected)
{
	enum scalar_type part = scalar_part(expected->type.scalar);
	size_t size, part_size = scalar_size(part);
	const char *numbers = g_bytes_get_data(expected->numbers, &size);
	size_t count = size / part_size, stride = count / MAGNITUDES_SAMPLED | 1;
	g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));

	for (size_t i = 0; i < count; i += stride) {
		double magnitude = fabs((double)read_real(part, numbers + i * part_size));

		if (magnitude > 0 && magnitude < LARGEST_TYPICAL)
			g_array_append_val(sizes, magnitude);
	}
	g_array_sort(sizes, compare_reals);
	return sizes->len ? g_array_index(sizes, double, (sizes->len - 1) / 4) : 0;
}

void expected_choose_tolerance(struct expected *expected, struct tolerance given)
{
	double usual = usual_tolerances[scalar_part(expected->type.scalar)];
	double relative = isnan(given.relative) ? usual : given.relative;

	/* A sum that cancels has the rounding errors of its terms, however small it is itself. */
	expected->tolerance =
		(struct tolerance){ relative, isnan(given.absolute)
						      ? relative * typical_magnitude(expected)
						      : given.absolute };
}

/* 0 if it passes. Otherwise it grows with the error, and is infinite for a NaN on one side. */
static double measure_excess(long double found, long double wanted, struct tolerance tolerance)
{
	if (found == wanted || (isnan(found) && isnan(wanted)))
		return 0;
	if (!isfinite(found) || !isfinite(wanted))
		return INFINITY;

	long double error = fabsl(found - wanted);
	long double allowed = tolerance.absolute + tolerance.relative * fabsl(wanted);
	return error <= allowed ? 0 : (double)(allowed > 0 ? error / allowed : error);
}

void differences_add(struct differences *differences, const struct expected *expected,
		     const void *found, uint64_t start, size_t count)
{
	enum scalar_type part = scalar_part(expected->type.scalar);
	size_t size = scalar_size(expected->type.scalar), part_size = scalar_size(part);
	const char *wanted = (const char *)g_bytes_get_data(expected->numbers, NULL) + start * size;

	if (!memcmp(found, wanted, count * size))
		return;
	for (size_t i = 0; i < count; i++) {
		double excess = 0;

		for (size_t at = i * size; at < (i + 1) * size; at += part_size) {
			double own =
				measure_excess(read_real(part, (const char *)found + at),
					       read_real(part, wanted + at), expected->tolerance);

			excess = MAX(excess, own);
		}
		if (excess == 0 || (expected->is_padded && (start + i) % 4 == 3))
			continue;
		differences->count++;
		if (excess > differences->excess) {
			differences->excess = excess;
			differences->worst = start + i;
			memcpy(differences->value, (const char *)found + i * size, size);
		}
	}
}

static void append_index(GString *text, const struct shape *shape, uint64_t index)
{
	uint64_t stride = shape->count;

	for (unsigned axis = 0; axis < shape->rank; axis++) {
		stride /= shape->sizes[axis];
		g_string_append_printf(text, "%s%" PRIu64, axis ? "," : "", index / stride);
		index %= stride;
	}
}

bool differences_judge(const struct differences *differences, const struct expected *expected,
		       struct error *err)
{
	enum scalar_type type = expected->type.scalar;
	const char *numbers = g_bytes_get_data(expected->numbers, NULL);
	char found[SCALAR_TEXT_MAX + 1], wanted[SCALAR_TEXT_MAX + 1];

	if (!differences->count)
		return true;

	g_autoptr(GString) index = g_string_new(NULL);
	append_index(index, &expected->type.shape, differences->worst);
	*scalar_format(type, differences->value, found) = '\0';
	*scalar_format(type, numbers + differences->worst * scalar_size(type), wanted) = '\0';
	error_set(err, DIFFERS,
		  "%" PRIu64 " of %" PRIu64 " numbers differ; the worst is at [%s]: %s, not %s",
		  differences->count, expected->type.shape.count, index->str, found, wanted);
	if (expected->tolerance.relative > 0 || expected->tolerance.absolute > 0)
		error_append(err, " (rtol %.2g, atol %.2g)", expected->tolerance.relative,
			     expected->tolerance.absolute);
	return false;
}
