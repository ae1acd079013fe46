/* The functions that rearrange an array's axes, or tell of them. */
#include "command/eval/formula.h"

#include <inttypes.h>

const struct formula *call_transpose(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	const struct expression *axes = call->arguments[1];
	unsigned order[MAX_RANK + 1] = { 0 }, count = 0;
	uint64_t seen = 0;

	if (!formula)
		return NULL;

	unsigned rank = formula->type.shape.rank;
	for (; term_is_none(axes) && count < rank; count++)
		order[count] = rank - 1 - count;
	for (const struct expression *item = term_is_none(axes) ? NULL : term_first_item(axes);
	     item; item = term_next_item(axes, item), count++) {
		if (!term_to_axis(call->evaluation, item, rank, &order[count]))
			return NULL;
		if (seen >> order[count] & 1)
			return refuse_formula(call->evaluation, "axis %u is given twice",
					      order[count]);
		seen |= UINT64_C(1) << order[count];
	}
	return count == rank ? formula_permute(call->evaluation, formula, order)
			     : refuse_formula(call->evaluation, "expected all %u axes", rank);
}

const struct formula *call_swapaxes(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	unsigned order[MAX_RANK], first, second;

	if (!formula ||
	    !term_to_axis(call->evaluation, call->arguments[1], formula->type.shape.rank, &first) ||
	    !term_to_axis(call->evaluation, call->arguments[2], formula->type.shape.rank, &second))
		return NULL;
	for (unsigned axis = 0; axis < MAX_RANK; axis++)
		order[axis] = axis == first ? second : axis == second ? first : axis;
	return formula_permute(call->evaluation, formula, order);
}

/* One of the sizes may be -1, for what the others leave of `count`. */
static bool read_new_shape(struct evaluation *evaluation, const struct expression *term,
			   uint64_t count, struct shape *shape)
{
	int open_axis = -1;

	if (term_owner(term, "shape"))
		return term_to_shape(evaluation, term, shape);
	for (const struct expression *item = term_first_item(term); item;
	     item = term_next_item(term, item)) {
		int64_t size = -1;

		if (!term_to_whole(evaluation, item, &size))
			return false;
		if (size < -1 || (size == -1 && open_axis >= 0))
			return fail(evaluation->err, EINVAL, "expected sizes from 0 up, or one -1");
		open_axis = size == -1 ? (int)shape->rank : open_axis;
		if (!shape_extend(shape, ABS(size), evaluation->err))
			return false;
	}
	if (open_axis >= 0 && shape->count && count % shape->count == 0) {
		shape->sizes[open_axis] = count / shape->count;
		shape->count = count;
	}
	return true;
}

const struct formula *call_reshape(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	struct shape shape = SHAPE_SCALAR;

	return formula && read_new_shape(call->evaluation, call->arguments[1],
					 formula->type.shape.count, &shape)
		       ? formula_reshape(call->evaluation, formula, &shape)
		       : NULL;
}

const struct formula *call_ravel(const struct call_site *call)
{
	return formula_ravel(call->evaluation, formula_of(call->evaluation, call->arguments[0]));
}

const struct formula *call_expand_dims(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	unsigned axis;

	if (!formula || !term_to_axis(call->evaluation, call->arguments[1],
				      formula->type.shape.rank + 1, &axis))
		return NULL;
	return formula_add_axes(call->evaluation, formula, axis, 1);
}

const struct formula *call_squeeze(const struct call_site *call)
{
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 1, &axes);
	struct shape shape = SHAPE_SCALAR;

	for (unsigned axis = 0; formula && axis < formula->type.shape.rank; axis++) {
		uint64_t size = formula->type.shape.sizes[axis];
		bool is_chosen = axes >> axis & 1;

		if (is_chosen && size != 1 && !term_is_none(call->arguments[1]))
			return refuse_formula(call->evaluation,
					      "axis %u has size %" PRIu64 ", and not 1", axis,
					      size);
		if ((!is_chosen || size != 1) && !shape_extend(&shape, size, call->evaluation->err))
			return NULL;
	}
	return formula_reshape(call->evaluation, formula, &shape);
}

const struct formula *call_flip(const struct call_site *call)
{
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 1, &axes);

	for (unsigned axis = 0; formula && axis < formula->type.shape.rank; axis++) {
		uint64_t size = formula->type.shape.sizes[axis];

		if (axes >> axis & 1 && size > 1)
			formula = formula_slice(call->evaluation, formula, axis,
						(struct slice){ (int64_t)size - 1, size, -1 });
	}
	return formula;
}

const struct formula *call_diff(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *formula = formula_of(evaluation, call->arguments[0]);
	int64_t order = 1;
	unsigned axis;

	if (!formula || !term_to_whole(evaluation, call->arguments[1], &order) ||
	    !term_to_axis(evaluation, call->arguments[2], formula->type.shape.rank, &axis))
		return NULL;
	if (order != 1)
		return refuse_formula(evaluation, "n must be 1: for 2, write diff(diff(a))");

	uint64_t count = MAX(formula->type.shape.sizes[axis], 1) - 1;
	return formula_apply(
		evaluation, formula->type.scalar == SCALAR_BOOL ? "not_equal" : "subtract",
		formula_slice(evaluation, formula, axis, (struct slice){ 1, count, 1 }),
		formula_slice(evaluation, formula, axis, (struct slice){ 0, count, 1 }), NULL);
}

int64_t count_along(const struct shape *shape, uint64_t axes)
{
	uint64_t count = 1;

	for (unsigned axis = 0; axis < shape->rank; axis++)
		count *= axes >> axis & 1 ? shape->sizes[axis] : 1;
	return (int64_t)count;
}

const struct formula *call_size(const struct call_site *call)
{
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 1, &axes);

	return formula ? formula_of_whole(call->evaluation, count_along(&formula->type.shape, axes))
		       : NULL;
}

const struct formula *call_ndim(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);

	return formula ? formula_of_whole(call->evaluation, formula->type.shape.rank) : NULL;
}

/* Its proper uses never come here. */
const struct formula *call_shape(const struct call_site *call)
{
	return refuse_formula(call->evaluation,
			      "a shape is no array: take one of its sizes, as in x.shape[0]");
}
