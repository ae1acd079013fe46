#include "command/eval/rows.h"

bool rows_find(const struct call_site *call, bool is_flat, struct rows *rows)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);

	if (!formula)
		return false;
	*rows = (struct rows){ formula, .shape = shape_of_list(formula->type.shape.count) };
	if (!is_flat) {
		if (!term_to_axis(call->evaluation, call->arguments[1], formula->type.shape.rank,
				  &rows->axis) ||
		    !(rows->formula = formula_move_last(call->evaluation, formula,
							UINT64_C(1) << rows->axis)))
			return false;
		rows->shape = rows->formula->type.shape;
		rows->split = rows->shape.rank - 1;
	}
	rows->length = rows->shape.sizes[rows->split];
	rows->count = rows->length ? rows->shape.count / rows->length : 0;
	return true;
}

const struct formula *rows_put_back(struct evaluation *evaluation, const struct rows *rows,
				    struct stored *array)
{
	return array ? formula_move_back(evaluation,
					 formula_of_places(evaluation, &rows->shape, array),
					 UINT64_C(1) << rows->axis)
		     : NULL;
}

struct rows rows_of_array(struct evaluation *evaluation, struct stored *array, uint64_t count,
			  uint64_t length)
{
	const struct shape shape = { true, 2, { count, length }, count * length };

	return (struct rows){
		formula_of_places(evaluation, &shape, array), 1, 1, shape, count, length
	};
}
