/* Arithmetic on an expression's own numbers, whose result is such a number again. */
#include "command/eval/formula.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum arithmetic {
	NEGATIVE,
	POSITIVE,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	FLOOR_DIVIDE,
	REMAINDER,
	POWER,
	SHIFT
};

static const char *const names[] = { "negative",     "positive",  "add",
				     "subtract",     "multiply",  "divide",
				     "floor_divide", "remainder", "power",
				     "left_shift",   NULL };

bool operator_folds(const char *name)
{
	return g_strv_contains(names, name);
}

/* Multiplies the result by a power. */
static bool scale(int64_t *result, int64_t base, int64_t exponent)
{
	for (; exponent; exponent /= 2)
		if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
		    (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
			return false;
	return true;
}

/* Returns false if the result does not fit. */
static bool fold_wholes(enum arithmetic step, int64_t a, int64_t b, int64_t *result)
{
	int64_t rest = b && b != -1 ? a % b : 0;
	bool rounds_down = rest && (rest < 0) != (b < 0);

	*result = step == POWER ? 1 : a;
	switch (step) {
	case NEGATIVE:
		return !__builtin_sub_overflow(0, a, result);
	case ADD:
		return !__builtin_add_overflow(a, b, result);
	case SUBTRACT:
		return !__builtin_sub_overflow(a, b, result);
	case MULTIPLY:
		return !__builtin_mul_overflow(a, b, result);
	case FLOOR_DIVIDE:
		if (!b || (a == INT64_MIN && b == -1))
			return false;
		*result = a / b - rounds_down;
		return true;
	case REMAINDER:
		*result = rounds_down ? rest + b : rest;
		return true;
	case POWER:
		return scale(result, a, b);
	case SHIFT:
		return scale(result, 2, b);
	default:
		return true;
	}
}

static double fold_reals(enum arithmetic step, double a, double b)
{
	double rest = fmod(a, b);
	bool rounds_down = rest != 0 && (rest < 0) != (b < 0);

	switch (step) {
	case NEGATIVE:
		return -a;
	case ADD:
		return a + b;
	case SUBTRACT:
		return a - b;
	case MULTIPLY:
		return a * b;
	case DIVIDE:
		return a / b;
	case FLOOR_DIVIDE:
		return round((a - rest) / b) - rounds_down;
	case REMAINDER:
		return rounds_down ? rest + b : rest;
	case POWER:
		return pow(a, b);
	default:
		return a;
	}
}

static const struct formula *fold_complex(struct evaluation *evaluation, enum arithmetic step,
					  const struct formula *a, const struct formula *b)
{
	double complex x = quantity_as_real(a->number) + a->imaginary * I,
		       y = quantity_as_real(b->number) + b->imaginary * I;
	const double complex results[] = {
		[NEGATIVE] = -x,    [POSITIVE] = x,   [ADD] = x + y,	   [SUBTRACT] = x - y,
		[MULTIPLY] = x * y, [DIVIDE] = x / y, [POWER] = cpow(x, y)
	};

	if (step > DIVIDE && step != POWER)
		return refuse_formula(evaluation, "%s takes no complex numbers", names[step]);
	return formula_of_complex(evaluation, creal(results[step]), cimag(results[step]));
}

const struct formula *formula_fold(struct evaluation *evaluation, const char *name,
				   const struct formula *a, const struct formula *b)
{
	b = b ? b : a;

	struct quantity x = a->number, y = b->number, result = { QUANTITY_WHOLE };
	bool are_whole = x.kind == QUANTITY_WHOLE && y.kind == QUANTITY_WHOLE;
	enum arithmetic step = 0;

	while (strcmp(names[step], name) != 0)
		step++;
	if (step >= DIVIDE && step <= REMAINDER && quantity_as_real(y) == 0 && b->imaginary == 0)
		return refuse_formula(evaluation, "division by zero");
	if (type_is_complex(types_promote(a->type.scalar, b->type.scalar)))
		return fold_complex(evaluation, step, a, b);
	if (step == SHIFT && (!are_whole || y.whole < 0))
		return refuse_formula(evaluation, "<< takes whole numbers, and a count from 0 up");
	if (!are_whole || step == DIVIDE || (step == POWER && y.whole < 0))
		result = (struct quantity){ QUANTITY_REAL,
					    .real = fold_reals(step, quantity_as_real(x),
							       quantity_as_real(y)) };
	else if (!fold_wholes(step, x.whole, y.whole, &result.whole))
		return refuse_formula(evaluation, "the result does not fit i64");
	return formula_of_number(evaluation, result);
}
