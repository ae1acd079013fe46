/* Reductions that are made of others: variances and norms. */
#include "command/eval/formula.h"

#include <math.h>
#include <string.h>

static const struct formula *apply(struct evaluation *evaluation, const char *name,
				   const struct formula *formula)
{
	return formula_apply(evaluation, name, formula, NULL, NULL);
}

static const struct formula *add_squares(struct evaluation *evaluation,
					 const struct formula *formula, uint64_t axes,
					 bool keeps_axes)
{
	return formula_reduce(evaluation, "sum",
			      apply(evaluation, "square", apply(evaluation, "abs", formula)), axes,
			      keeps_axes);
}

/* Gives the type of the result, and the formula in a type in which its squares can be added. */
static const struct formula *widen(struct evaluation *evaluation, const struct formula *formula,
				   enum scalar_type *result)
{
	enum scalar_type type =
		scalar_is_integer(formula->type.scalar) ? SCALAR_F64 : formula->type.scalar;

	*result = scalar_part(type);
	return formula_cast(evaluation, formula, type_for_computing(type));
}

/* The mean is taken off first, since the difference of two large sums would lose the digits. */
const struct formula *call_variance(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 1, &axes);
	int64_t fewer = 0, keeps_axes = false;
	enum scalar_type type;

	if (!formula || !term_to_whole(evaluation, call->arguments[2], &fewer) ||
	    !term_to_whole(evaluation, call->arguments[3], &keeps_axes))
		return NULL;

	double count = fmax((double)count_along(&formula->type.shape, axes) - (double)fewer, 0);
	formula = widen(evaluation, formula, &type);
	formula = formula_apply(evaluation, "subtract", formula,
				formula_reduce(evaluation, "mean", formula, axes, true), NULL);
	formula = formula_apply(
		evaluation, "divide", add_squares(evaluation, formula, axes, keeps_axes),
		formula_of_number(evaluation, (struct quantity){ QUANTITY_REAL, .real = count }),
		NULL);
	return formula_cast(
		evaluation,
		strcmp(call->name, "std") ? formula : apply(evaluation, "sqrt", formula), type);
}

/* A matrix's orders have other meanings, which take a solver. */
static bool read_order(struct evaluation *evaluation, const struct expression *term, bool is_vector,
		       double *order)
{
	if (term_is_none(term))
		return true;

	const struct formula *given = formula_of(evaluation, term);
	if (!given)
		return false;
	*order = given->is_weak && given->imaginary == 0 ? quantity_as_real(given->number) : NAN;
	return (is_vector && (*order == 1 || *order == 2 || *order == INFINITY)) ||
	       fail(evaluation->err, EINVAL, "ord may be 1, 2 or inf, and only along one axis");
}

const struct formula *call_norm(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 2, &axes);
	int64_t keeps_axes = false;
	enum scalar_type type;
	double order = 2;

	if (!formula ||
	    !read_order(evaluation, call->arguments[1], __builtin_popcountll(axes) == 1, &order) ||
	    !term_to_whole(evaluation, call->arguments[3], &keeps_axes))
		return NULL;
	formula = widen(evaluation, formula, &type);
	formula = order == 2 ? apply(evaluation, "sqrt",
				     add_squares(evaluation, formula, axes, keeps_axes))
			     : formula_reduce(evaluation, order == 1 ? "sum" : "max",
					      apply(evaluation, "abs", formula), axes, keeps_axes);
	return formula_cast(evaluation, formula, type);
}
