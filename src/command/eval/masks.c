/* The places at which a mask is true. kernels/compact.cl tells how they are found. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"
#include "command/eval/rows.h"

#define WORD_BITS 32

/* Returns the mask's bits, or NULL. */
static struct stored *add_marking(struct evaluation *evaluation, const struct formula *mask)
{
	const struct shape shape = shape_of_list(divide_up(mask->type.shape.count, WORD_BITS));
	struct stored *words = evaluation_add_array(evaluation, SCALAR_U32, &shape);

	pass_add(evaluation, compact_source, "mark",
		 divide_up(shape.count, pass_group_size(evaluation)), WORD_BITS);
	pass_give_array(evaluation, words);
	pass_give_whole(evaluation, mask->type.shape.count);
	return pass_give_formula(evaluation, mask, mask->type.shape.rank, NULL) ? words : NULL;
}

static const struct formula *add_placing(struct evaluation *evaluation, struct stored *words,
					 struct stored *ends, uint64_t length, uint64_t found)
{
	const struct shape shape = shape_of_list(found);
	struct stored *places = evaluation_add_array(evaluation, SCALAR_I64, &shape);

	pass_add(evaluation, compact_source, "place",
		 divide_up(length, (uint64_t)pass_group_size(evaluation) * PASS_BATCH), PASS_BATCH);
	pass_give_array(evaluation, places);
	pass_give_array(evaluation, words);
	pass_give_array(evaluation, ends);
	pass_give_whole(evaluation, length);
	pass_give_whole(evaluation, found);
	return formula_below(evaluation, formula_of_places(evaluation, &shape, places), length);
}

const struct formula *formula_find_true(struct evaluation *evaluation,
					const struct formula *formula)
{
	const struct formula *mask = formula_cast(evaluation, formula, SCALAR_BOOL);
	const struct shape nothing = shape_of_list(0);
	int64_t found;

	if (!mask)
		return NULL;

	uint64_t length = mask->type.shape.count;
	if (!length)
		return formula_of_places(evaluation, &nothing, NULL);

	struct stored *words = add_marking(evaluation, mask);
	if (!words)
		return NULL;

	struct rows counts = rows_of_array(evaluation, words, 1, words->type.shape.count);
	counts.formula = formula_of_code(evaluation, "popcount($0)", SCALAR_I64,
					 (const struct formula *[]){ counts.formula, NULL });
	if (!formula_ask_total(evaluation, "sum", counts.formula, &found))
		return NULL;
	if (!found)
		return formula_of_places(evaluation, &nothing, NULL);

	struct stored *ends = rows_scan(evaluation, &counts);
	/* A buffer may have shrunk since the answer. */
	return ends ? add_placing(evaluation, words, ends, length, MIN((uint64_t)found, length))
		    : NULL;
}

const struct formula *call_flatnonzero(const struct call_site *call)
{
	return formula_find_true(call->evaluation,
				 formula_of(call->evaluation, call->arguments[0]));
}
