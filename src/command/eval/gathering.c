/* Reading an array at the places that other arrays give. */
#include "command/eval/formula.h"

#include <inttypes.h>

/* The indices may change after their check, so the kernel too keeps them inside the axis. */
#define INDEX_CODE "$0 >= 0 ? LESSER($0, $1 - 1) : $0 < -$1 ? 0 : $0 + $1"

bool refuse_index(unsigned axis, int64_t size, int64_t index, struct error *err)
{
	return fail(err, EINVAL, "axis %u has size %" PRId64 ", and so no index %" PRId64, axis,
		    size, index);
}

const struct formula *formula_below(struct evaluation *evaluation, const struct formula *formula,
				    uint64_t limit)
{
	struct formula *limited = formula ? formula_copy(evaluation, formula) : NULL;

	if (limited)
		limited->limit = limit;
	return limited;
}

bool formula_is_below(const struct formula *formula, uint64_t limit)
{
	enum scalar_type type = formula->type.scalar;

	return !formula->type.shape.count || (formula->limit && formula->limit <= limit) ||
	       (type_is_unsigned(type) && scalar_largest(type) < limit);
}

const struct formula *formula_as_indices(struct evaluation *evaluation,
					 const struct formula *formula, const struct shape *shape,
					 unsigned axis)
{
	if (!formula)
		return NULL;
	if (!scalar_is_integer(formula->type.scalar))
		return refuse_formula(evaluation, "an index must be an integer, not %s",
				      scalar_name(formula->type.scalar));

	const struct formula *indices = formula_cast(evaluation, formula, SCALAR_I64);
	int64_t size = (int64_t)shape->sizes[axis], largest = INT64_MAX;
	if (formula_is_below(formula, size))
		return indices;
	if (size && !formula_ask_largest(evaluation, indices, -size, &largest))
		return NULL;
	if (largest == INT64_MAX)
		return refuse_formula(evaluation,
				      "axis %u has size %" PRId64 ", and an index lies outside it",
				      axis, size);
	if (largest >= size) {
		refuse_index(axis, size, largest, evaluation->err);
		return NULL;
	}
	return indices;
}

/* Counts through the source's places, but for those along the axes from `first` up to `end`. */
static const struct formula *other_places(struct evaluation *evaluation,
					  const struct formula *source, unsigned first,
					  unsigned end)
{
	const struct shape *shape = &source->type.shape;
	struct formula *places = formula_of_places(evaluation, &SHAPE_SCALAR, NULL);

	places->offset = source->offset;
	for (unsigned axis = 0; axis < shape->rank; axis++) {
		if (axis >= first && axis < end)
			continue;
		places->strides[places->type.shape.rank] = source->strides[axis];
		if (!shape_extend(&places->type.shape, shape->sizes[axis], evaluation->err))
			return NULL;
	}
	return places;
}

/* Returns elements of an array, which can be read at any place. */
static const struct formula *make_readable(struct evaluation *evaluation,
					   const struct formula *formula)
{
	if (!formula || formula->kind == FORMULA_ELEMENT)
		return formula;

	struct stored *array = formula_store(evaluation, formula);
	return array ? formula_of_places(evaluation, &formula->type.shape, array) : NULL;
}

const struct formula *formula_gather(struct evaluation *evaluation, const struct formula *formula,
				     unsigned first, const struct formula *const *indices,
				     unsigned count)
{
	const struct formula *source = make_readable(evaluation, formula);
	struct shape picked = SHAPE_SCALAR;

	if (!source)
		return NULL;
	for (unsigned i = 0; i < count; i++)
		if (!indices[i] ||
		    !shapes_broadcast(&picked, &indices[i]->type.shape, evaluation->err))
			return NULL;

	unsigned after = source->type.shape.rank - first - count;
	const struct formula *place =
		formula_add_axes(evaluation, other_places(evaluation, source, first, first + count),
				 first, picked.rank);
	for (unsigned i = 0; place && i < count; i++) {
		const struct formula *index = formula_add_axes(evaluation, indices[i],
							       indices[i]->type.shape.rank, after);
		const struct formula *size =
			formula_of_i64(evaluation, (int64_t)source->type.shape.sizes[first + i]);
		const struct formula *stride =
			formula_of_i64(evaluation, source->strides[first + i]);

		if (!index)
			return NULL;
		index = formula_of_code(evaluation, INDEX_CODE, SCALAR_I64,
					(const struct formula *[]){ index, size, NULL });
		place = formula_of_code(evaluation, "$0 + $1 * $2", SCALAR_I64,
					(const struct formula *[]){ place, index, stride });
	}
	if (!place)
		return NULL;
	return formula_copy(evaluation,
			    &(struct formula){ FORMULA_GATHER,
					       { source->type.scalar, place->type.shape },
					       .array = source->array,
					       .operands = { place },
					       .operations = place->operations + 1 });
}

const struct formula *call_take(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *formula = formula_of(evaluation, call->arguments[0]);
	unsigned axis;

	if (term_is_none(call->arguments[2]))
		formula = formula_ravel(evaluation, formula);
	if (!formula ||
	    !term_to_axis(evaluation, call->arguments[2], formula->type.shape.rank, &axis))
		return NULL;

	const struct formula *indices = formula_as_indices(
		evaluation, formula_of(evaluation, call->arguments[1]), &formula->type.shape, axis);
	return indices ? formula_gather(evaluation, formula, axis, &indices, 1) : NULL;
}
