/* Arrays that are made from nothing but their indices: ranges, constants and random numbers. */
#include "command/eval/formula.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The parameters that the functions for random numbers share, after their first two. */
enum { SIZE = 2, DTYPE, SEED };

static const struct formula *argument_or(const struct call_site *call, unsigned index,
					 int64_t usual)
{
	return term_is_none(call->arguments[index])
		       ? formula_of_whole(call->evaluation, usual)
		       : formula_of(call->evaluation, call->arguments[index]);
}

/* Its first two arguments, of which one alone is the second. */
static bool read_range(const struct call_site *call, const struct formula **ends)
{
	bool has_both = !term_is_none(call->arguments[1]);

	ends[0] = formula_of_whole(call->evaluation, 0);
	return (ends[!has_both] = argument_or(call, 0, 0)) &&
	       (!has_both || (ends[1] = argument_or(call, 1, 0)));
}

static const struct formula *scale_and_shift(struct evaluation *evaluation,
					     const struct formula *formula,
					     const struct formula *factor,
					     const struct formula *shift)
{
	return formula_apply(evaluation, "add",
			     formula_apply(evaluation, "multiply", formula, factor, NULL), shift,
			     NULL);
}

static uint64_t count_steps(struct quantity start, struct quantity stop, struct quantity step,
			    bool are_whole)
{
	if (!are_whole) {
		double count = ceil((quantity_as_real(stop) - quantity_as_real(start)) /
				    quantity_as_real(step));

		return count <= 0 ? 0 : count < 0x1p63 ? (uint64_t)count : UINT64_MAX;
	}

	__int128 distance = (__int128)stop.whole - start.whole, sign = step.whole > 0 ? 1 : -1;
	return distance * sign > 0 ? (uint64_t)((distance - sign) / step.whole + 1) : 0;
}

const struct formula *call_arange(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *numbers[3];
	struct shape shape = SHAPE_SCALAR;
	bool are_whole = true;

	if (!read_range(call, numbers) || !(numbers[2] = argument_or(call, 2, 1)))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		if (!numbers[i]->is_weak || type_is_complex(numbers[i]->type.scalar) ||
		    quantity_as_real(numbers[2]->number) == 0)
			return refuse_formula(
				evaluation,
				"expected plain real numbers, and a step that is not 0");
		are_whole &= numbers[i]->number.kind == QUANTITY_WHOLE;
	}

	enum scalar_type type = are_whole ? SCALAR_I64 : SCALAR_F64;
	uint64_t count =
		count_steps(numbers[0]->number, numbers[1]->number, numbers[2]->number, are_whole);
	if (!shape_extend(&shape, count, evaluation->err))
		return NULL;

	const struct formula *range = scale_and_shift(
		evaluation,
		formula_cast(evaluation, formula_of_places(evaluation, &shape, NULL), type),
		numbers[2], numbers[0]);
	if (count && are_whole && numbers[0]->number.whole >= 0 && numbers[2]->number.whole > 0)
		range = formula_below(evaluation, range, numbers[1]->number.whole);
	return term_to_type(evaluation, call->arguments[3], &type)
		       ? formula_cast(evaluation, range, type)
		       : NULL;
}

const struct formula *call_linspace(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *start = formula_of(evaluation, call->arguments[0]);
	const struct formula *stop = start ? formula_of(evaluation, call->arguments[1]) : NULL;
	const struct formula *quotient = formula_apply(evaluation, "divide", start, stop, NULL);
	struct shape shape = SHAPE_SCALAR;
	int64_t count = 50, has_end = true;

	if (!quotient)
		return NULL;

	enum scalar_type computed = quotient->type.scalar, type = computed;
	if (!term_to_whole(evaluation, call->arguments[2], &count) ||
	    !term_to_whole(evaluation, call->arguments[3], &has_end) ||
	    !term_to_type(evaluation, call->arguments[4], &type))
		return NULL;
	if (quotient->type.shape.rank || count < 0)
		return refuse_formula(evaluation,
				      "expected two single numbers, and a count from 0 up");
	if (!shape_extend(&shape, count, evaluation->err))
		return NULL;

	int64_t steps = MAX(count - (has_end != 0), 1);
	const struct formula *places = formula_of_places(evaluation, &shape, NULL);
	start = formula_cast(evaluation, start, computed);
	stop = formula_cast(evaluation, stop, computed);

	const struct formula *step = formula_apply(
		evaluation, "divide", formula_apply(evaluation, "subtract", stop, start, NULL),
		formula_of_whole(evaluation, steps), NULL);
	/* The end is exact, whatever the rounding of the steps. */
	const struct formula *numbers = formula_apply(
		evaluation, "where",
		formula_apply(evaluation, "equal", places, formula_of_whole(evaluation, steps),
			      NULL),
		stop,
		scale_and_shift(evaluation, formula_cast(evaluation, places, computed), step,
				start));
	if (scalar_is_integer(type))
		numbers = formula_apply(evaluation, "floor", numbers, NULL, NULL);
	return formula_cast(evaluation, numbers, type);
}

static const struct formula *fill(const struct call_site *call, const struct formula *value,
				  enum scalar_type type, const struct expression *given_type)
{
	struct evaluation *evaluation = call->evaluation;
	struct shape shape = SHAPE_SCALAR;

	return term_to_shape(evaluation, call->arguments[0], &shape) &&
			       term_to_type(evaluation, given_type, &type)
		       ? formula_broadcast(evaluation, formula_cast(evaluation, value, type),
					   &shape)
		       : NULL;
}

const struct formula *call_constant(const struct call_site *call)
{
	return fill(call, formula_of_whole(call->evaluation, !strcmp(call->name, "ones")),
		    SCALAR_F64, call->arguments[1]);
}

const struct formula *call_full(const struct call_site *call)
{
	const struct formula *value = formula_of(call->evaluation, call->arguments[1]);

	return value ? fill(call, value, value->type.scalar, call->arguments[2]) : NULL;
}

/* In the code, $0 is the index and $1 the seed. `shape` is that to use if no size is given. */
static const struct formula *draw(const struct call_site *call, struct shape *shape,
				  const char *code, enum scalar_type type)
{
	struct evaluation *evaluation = call->evaluation;
	int64_t seed = (int64_t)(evaluation->input->seed + evaluation->seeds++);

	evaluation->is_repeatable &= !term_is_none(call->arguments[SEED]);
	if (!term_to_shape(evaluation, call->arguments[SIZE], shape) ||
	    !term_to_whole(evaluation, call->arguments[SEED], &seed))
		return NULL;
	return formula_of_code(
		evaluation, code, type,
		(const struct formula *[]){ formula_of_places(evaluation, shape, NULL),
					    formula_of_i64(evaluation, seed), NULL });
}

const struct formula *call_random_floats(const struct call_site *call)
{
	static const char *const codes[][2] = {
		{ "fraction_f32(philox($0, $1).first, 24)",
		  "fraction_f64(philox($0, $1).first, 53)" },
		{ "normal_f32(philox($0, $1))", "normal_f64(philox($0, $1))" },
	};
	struct evaluation *evaluation = call->evaluation;
	const struct formula *first = argument_or(call, 0, 0);
	const struct formula *second = first ? argument_or(call, 1, 1) : NULL;
	bool is_normal = !strcmp(call->name, "normal");
	enum scalar_type type = SCALAR_F64;

	if (!second || !term_to_type(evaluation, call->arguments[DTYPE], &type))
		return NULL;
	if (type_is_complex(type))
		return refuse_formula(evaluation,
				      "%s gives real numbers: add 1j times a second call",
				      call->name);
	if (scalar_is_integer(type))
		return refuse_formula(evaluation, "%s gives floats: for %s use integers()",
				      call->name, scalar_name(type));

	enum scalar_type computed = type_for_computing(type);
	struct shape shape = first->type.shape;
	if (!shapes_broadcast(&shape, &second->type.shape, evaluation->err))
		return NULL;

	const struct formula *numbers =
		draw(call, &shape, codes[is_normal][computed == SCALAR_F64], computed);
	if (!numbers)
		return NULL;
	first = formula_cast(evaluation, first, computed);
	second = formula_cast(evaluation, second, computed);
	numbers = scale_and_shift(
		evaluation, numbers,
		is_normal ? second : formula_apply(evaluation, "subtract", second, first, NULL),
		first);
	return formula_broadcast(evaluation, formula_cast(evaluation, numbers, type), &shape);
}

const struct formula *call_integers(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	struct shape shape = SHAPE_SCALAR;
	enum scalar_type type = SCALAR_I64;
	const struct formula *ends[2];

	if (!read_range(call, ends) || !term_to_type(evaluation, call->arguments[DTYPE], &type))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		if (!ends[i]->is_weak || ends[i]->number.kind != QUANTITY_WHOLE)
			return refuse_formula(evaluation, "expected plain whole numbers");

	int64_t low = ends[0]->number.whole, high = ends[1]->number.whole;
	if (!scalar_is_integer(type) || low >= high || !type_holds(type, low) ||
	    !type_holds(type, high - 1))
		return refuse_formula(evaluation,
				      "%" PRId64 " up to %" PRId64 " is no range of integers in %s",
				      low, high, scalar_name(type));

	const struct formula *bits = draw(call, &shape, "philox($0, $1).first", SCALAR_U64);
	return bits ? formula_of_code(evaluation, "$1 + HIGH_64($0, (u64)$2 - (u64)$1)", type,
				      (const struct formula *[]){
					      bits, formula_cast(evaluation, ends[0], SCALAR_I64),
					      formula_cast(evaluation, ends[1], SCALAR_I64) })
		    : NULL;
}
