/* Running sums, and counts of each value. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"
#include "command/eval/rows.h"

#define COUNTED_BY_ITEM 64

static unsigned scan_lanes(const struct evaluation *evaluation, const struct rows *rows)
{
	return pass_lanes(rows->length, pass_group_size(evaluation));
}

static uint64_t scan_parts(const struct evaluation *evaluation, const struct rows *rows)
{
	return divide_up(rows->length, (uint64_t)scan_lanes(evaluation, rows) * PASS_BATCH);
}

static bool add_scan(struct evaluation *evaluation, const struct rows *rows, struct stored *out,
		     struct stored *carries, bool only_totals)
{
	unsigned lanes = scan_lanes(evaluation, rows);
	uint64_t parts = scan_parts(evaluation, rows);
	const uint64_t sizes[] = { rows->count, rows->length, parts, lanes, only_totals };

	pass_add(evaluation, scan_source, "scan",
		 parts * divide_up(rows->count, pass_group_size(evaluation) / lanes), PASS_BATCH);
	pass_define_types(evaluation, out->type.scalar, out->type.scalar);
	pass_define_function(evaluation, "ADD(a, b)", "add", out->type.scalar);
	pass_give_array(evaluation, out);
	pass_give_array(evaluation, carries);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		pass_give_whole(evaluation, sizes[i]);
	return pass_give_formula(evaluation, rows->formula, rows->split, NULL);
}

struct stored *rows_scan(struct evaluation *evaluation, const struct rows *rows)
{
	enum scalar_type type = rows->formula->type.scalar;
	struct stored *out = evaluation_add_array(evaluation, type, &rows->shape), *carries = NULL;
	uint64_t parts = scan_parts(evaluation, rows);

	if (!rows->shape.count)
		return out;
	if (parts > 1) {
		const struct shape shape = shape_of_list(rows->count * parts);
		struct stored *sums = evaluation_add_array(evaluation, type, &shape);
		const struct rows totals = rows_of_array(evaluation, sums, rows->count, parts);

		if (!add_scan(evaluation, rows, sums, NULL, true) ||
		    !(carries = rows_scan(evaluation, &totals)))
			return NULL;
	}
	return add_scan(evaluation, rows, out, carries, false) ? out : NULL;
}

const struct formula *call_cumsum(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	struct rows rows;

	if (!rows_find(call, term_is_none(call->arguments[1]), &rows))
		return NULL;

	enum scalar_type type = type_of_sum(rows.formula->type.scalar);
	rows.formula = formula_cast(evaluation, rows.formula, type_for_computing(type));
	return formula_cast(evaluation,
			    rows_put_back(evaluation, &rows, rows_scan(evaluation, &rows)), type);
}

const struct formula *call_bincount(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *numbers = formula_of(evaluation, call->arguments[0]);
	struct shape shape = SHAPE_SCALAR;
	int64_t least = 0, largest = -1;

	if (!numbers || !term_to_whole(evaluation, call->arguments[1], &least))
		return NULL;

	uint64_t count = numbers->type.shape.count;
	if (!scalar_is_integer(numbers->type.scalar) || numbers->type.shape.rank != 1 ||
	    count > UINT32_MAX || least < 0)
		return refuse_formula(evaluation,
				      "expected one dimension of fewer than 2^32 integers, "
				      "and a minlength from 0 up");

	bool is_bounded = formula_is_below(numbers, least);
	numbers = formula_cast(evaluation, numbers, SCALAR_I64);
	if (!is_bounded && !formula_ask_largest(evaluation, numbers, 0, &largest))
		return NULL;
	if (largest == INT64_MAX)
		return refuse_formula(evaluation, "a number is negative, or too large");
	if (!shape_extend(&shape, MAX(least, largest + 1), evaluation->err))
		return NULL;
	if (!count)
		return formula_broadcast(evaluation, formula_of_whole(evaluation, 0), &shape);

	struct stored *counts = evaluation_add_array(evaluation, SCALAR_U32, &shape);
	counts->needs_zeros = true;
	pass_add(evaluation, bincount_source, "bincount",
		 divide_up(count, (uint64_t)pass_group_size(evaluation) * COUNTED_BY_ITEM),
		 COUNTED_BY_ITEM);
	pass_give_array(evaluation, counts);
	pass_give_whole(evaluation, count);
	pass_give_whole(evaluation, shape.count);
	return pass_give_formula(evaluation, numbers, 1, NULL)
		       ? formula_cast(evaluation, formula_of_places(evaluation, &shape, counts),
				      SCALAR_I64)
		       : NULL;
}
