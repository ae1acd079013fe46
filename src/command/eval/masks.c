/* The places at which a mask is true. kernels/compact.cl tells how they are found. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"
#include "command/eval/rows.h"

/* A work-item keeps a bit for each. */
#define MASK_BATCH 32

/* Returns a new array of `size` numbers, or NULL. */
static struct stored *add_compaction(struct evaluation *evaluation, const struct formula *mask,
				     struct stored *ends, uint64_t size)
{
	const struct shape shape = shape_of_list(size);
	struct stored *out = evaluation_add_array(evaluation, SCALAR_I64, &shape);
	uint64_t length = mask->type.shape.count;

	pass_add(evaluation, compact_source, "compact",
		 divide_up(length, (uint64_t)pass_group_size(evaluation) * MASK_BATCH), MASK_BATCH);
	pass_give_array(evaluation, out);
	pass_give_array(evaluation, ends);
	pass_give_whole(evaluation, length);
	pass_give_whole(evaluation, size);
	return pass_give_formula(evaluation, mask, mask->type.shape.rank, NULL) ? out : NULL;
}

const struct formula *formula_find_true(struct evaluation *evaluation,
					const struct formula *formula)
{
	const struct formula *mask = formula_cast(evaluation, formula, SCALAR_BOOL);
	int64_t answer;

	if (!mask)
		return NULL;

	uint64_t length = mask->type.shape.count, parts = divide_up(length, MASK_BATCH);
	struct shape shape = shape_of_list(0);
	if (!length)
		return formula_of_places(evaluation, &shape, NULL);

	struct stored *counts = add_compaction(evaluation, mask, NULL, parts);
	if (!counts)
		return NULL;

	const struct rows row = rows_of_array(evaluation, counts, 1, parts);
	if (!formula_ask_total(evaluation, "sum", row.formula, &answer))
		return NULL;
	/* A buffer may have shrunk since the answer. */
	shape = shape_of_list(MIN((uint64_t)answer, length));
	if (!shape.count)
		return formula_of_places(evaluation, &shape, NULL);

	struct stored *ends = rows_scan(evaluation, &row);
	struct stored *places = ends ? add_compaction(evaluation, mask, ends, shape.count) : NULL;
	return places ? formula_below(evaluation, formula_of_places(evaluation, &shape, places),
				      length)
		      : NULL;
}

const struct formula *call_flatnonzero(const struct call_site *call)
{
	return formula_find_true(call->evaluation,
				 formula_of(call->evaluation, call->arguments[0]));
}
