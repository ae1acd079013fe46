/* Broadcasting, slices and transposes. They change only the strides at a formula's leaves. */
#include "command/eval/view.h"

static char *describe(const struct shape *shape)
{
	GString *text = g_string_new(NULL);

	array_type_append(text, &(struct array_type){ SCALAR_U8, *shape });
	return g_string_free(g_string_erase(text, 0, sizeof("u8:") - 1), FALSE);
}

bool refuse_shapes(const char *verb, const struct shape *a, const struct shape *b,
		   struct error *err)
{
	g_autofree char *first = describe(a), *second = describe(b);

	return fail(err, EINVAL, "the shapes %s and %s do not %s", first, second, verb);
}

uint64_t size_from_end(const struct shape *shape, unsigned distance)
{
	return distance <= shape->rank ? shape->sizes[shape->rank - distance] : 1;
}

bool shapes_broadcast(struct shape *shape, const struct shape *other, struct error *err)
{
	struct shape both = SHAPE_SCALAR;

	for (unsigned distance = MAX(shape->rank, other->rank); distance; distance--) {
		uint64_t a = size_from_end(shape, distance), b = size_from_end(other, distance);

		if (a != b && a != 1 && b != 1)
			return refuse_shapes("broadcast", shape, other, err);
		if (!shape_extend(&both, a == 1 ? b : a, err))
			return false;
	}
	*shape = both;
	return true;
}

int64_t formula_stride(const struct formula *formula, unsigned rank, unsigned axis)
{
	const struct shape *own = &formula->type.shape;

	return size_from_end(own, rank - axis) == 1 ? 0
						    : formula->strides[own->rank - (rank - axis)];
}

bool formula_is_contiguous(const struct formula *formula)
{
	const struct shape *shape = &formula->type.shape;
	uint64_t stride = 1;

	for (unsigned axis = shape->rank; axis--; stride *= shape->sizes[axis])
		if (shape->sizes[axis] != 1 && formula->strides[axis] != (int64_t)stride)
			return false;
	return true;
}

bool formula_reads_along(const struct formula *formula, unsigned rank, unsigned start, unsigned end)
{
	for (unsigned axis = start; formula->kind == FORMULA_ELEMENT && axis < end; axis++)
		if (ABS(formula_stride(formula, rank, axis)) == 1)
			return true;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++)
		if (formula_reads_along(formula->operands[i], rank, start, end))
			return true;
	return false;
}

const struct formula *view_apply(struct evaluation *evaluation, const struct formula *formula,
				 const struct view *view)
{
	struct formula *seen = formula_copy(evaluation, formula);

	seen->type.shape = view->shape;
	seen->is_weak = false;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++)
		seen->operands[i] = view_apply(evaluation, formula->operands[i], view);
	if (formula->kind != FORMULA_PLACE && formula->kind != FORMULA_ELEMENT)
		return seen;
	for (unsigned axis = 0; axis < view->old_rank; axis++)
		seen->offset += view->starts[axis] * formula_stride(formula, view->old_rank, axis);
	for (unsigned axis = 0; axis < view->shape.rank; axis++)
		seen->strides[axis] =
			view->steps[axis]
				? view->steps[axis] * formula_stride(formula, view->old_rank,
								     view->old_axes[axis])
				: 0;
	return seen;
}

bool view_add_axis(struct view *view, uint64_t size, unsigned old_axis, int64_t step,
		   struct error *err)
{
	if (!shape_extend(&view->shape, size, err))
		return false;
	view->old_axes[view->shape.rank - 1] = old_axis;
	view->steps[view->shape.rank - 1] = size > 1 ? step : 0;
	return true;
}

const struct formula *formula_broadcast(struct evaluation *evaluation,
					const struct formula *formula, const struct shape *shape)
{
	struct view view = { *shape, shape->rank };

	if (!formula || !shapes_broadcast(&view.shape, &formula->type.shape, evaluation->err))
		return NULL;
	if (!shapes_equal(&view.shape, shape)) {
		refuse_shapes("match", &formula->type.shape, shape, evaluation->err);
		return NULL;
	}
	for (unsigned axis = 0; axis < shape->rank; axis++) {
		view.old_axes[axis] = axis;
		view.steps[axis] = 1;
	}
	return view_apply(evaluation, formula, &view);
}

const struct formula *formula_permute(struct evaluation *evaluation, const struct formula *formula,
				      const unsigned *order)
{
	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };

	for (unsigned i = 0; i < shape->rank; i++)
		if (!view_add_axis(&view, shape->sizes[order[i]], order[i], 1, evaluation->err))
			return NULL;
	return view_apply(evaluation, formula, &view);
}

static const struct formula *move_axes(struct evaluation *evaluation, const struct formula *formula,
				       uint64_t axes, bool back)
{
	unsigned order[MAX_RANK] = { 0 }, count = 0;

	for (unsigned moved = 0; formula && moved <= 1; moved++) {
		for (unsigned axis = 0; axis < formula->type.shape.rank; axis++) {
			if ((axes >> axis & 1) != moved)
				continue;
			order[back ? axis : count] = back ? count : axis;
			count++;
		}
	}
	return formula ? formula_permute(evaluation, formula, order) : NULL;
}

const struct formula *formula_move_last(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes)
{
	return move_axes(evaluation, formula, axes, false);
}

const struct formula *formula_move_back(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes)
{
	return move_axes(evaluation, formula, axes, true);
}

const struct formula *formula_reshape(struct evaluation *evaluation, const struct formula *formula,
				      const struct shape *shape)
{
	if (!formula || (shape->rank && shapes_equal(shape, &formula->type.shape)))
		return formula;
	if (shape->count != formula->type.shape.count) {
		refuse_shapes("hold equally many", &formula->type.shape, shape, evaluation->err);
		return NULL;
	}

	bool is_in_order = formula->kind == FORMULA_ELEMENT && formula_is_contiguous(formula);
	struct stored *array = is_in_order ? formula->array : formula_store(evaluation, formula);
	if (!array)
		return NULL;

	struct formula *reshaped = formula_of_places(evaluation, shape, array);
	reshaped->offset = is_in_order ? formula->offset : 0;
	return reshaped;
}

const struct formula *formula_ravel(struct evaluation *evaluation, const struct formula *formula)
{
	const struct shape list = shape_of_list(formula ? formula->type.shape.count : 0);

	return formula_reshape(evaluation, formula, &list);
}

bool view_keep_axes(struct view *view, const struct shape *shape, unsigned *axis, unsigned end,
		    struct error *err)
{
	for (; *axis < end; ++*axis)
		if (!view_add_axis(view, shape->sizes[*axis], *axis, 1, err))
			return false;
	return true;
}

const struct formula *formula_slice(struct evaluation *evaluation, const struct formula *formula,
				    unsigned axis, struct slice slice)
{
	if (!formula)
		return NULL;

	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	unsigned before = 0, after = axis + 1;
	view.starts[axis] = slice.start;
	if (!view_keep_axes(&view, shape, &before, axis, evaluation->err) ||
	    !view_add_axis(&view, slice.count, axis, slice.step, evaluation->err) ||
	    !view_keep_axes(&view, shape, &after, shape->rank, evaluation->err))
		return NULL;
	return view_apply(evaluation, formula, &view);
}

const struct formula *formula_shorten(struct evaluation *evaluation, const struct formula *formula,
				      uint64_t length)
{
	return formula ? formula_slice(evaluation, formula, formula->type.shape.rank - 1,
				       (struct slice){ 0, length, 1 })
		       : NULL;
}

const struct formula *formula_add_axes(struct evaluation *evaluation, const struct formula *formula,
				       unsigned axis, unsigned count)
{
	if (!formula || !count)
		return formula;

	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	unsigned kept = 0;
	bool fits = view_keep_axes(&view, shape, &kept, axis, evaluation->err);
	while (fits && count--)
		fits = view_add_axis(&view, 1, 0, 0, evaluation->err);
	if (!fits || !view_keep_axes(&view, shape, &kept, shape->rank, evaluation->err))
		return NULL;
	return view_apply(evaluation, formula, &view);
}
