/* Broadcasting, slices and transposes. They change only the strides at a formula's leaves. */
#include "command/eval/formula.h"

#include <inttypes.h>

/* A new shape, and where its elements are in an old one. */
struct view {
	struct shape shape;
	unsigned old_rank;
	unsigned old_axes[MAX_RANK];
	int64_t steps[MAX_RANK];  /* along those; 0 for an axis that is new */
	int64_t starts[MAX_RANK]; /* on each old axis */
};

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

static const struct formula *apply_view(struct evaluation *evaluation,
					const struct formula *formula, const struct view *view)
{
	struct formula *seen = formula_copy(evaluation, formula);

	seen->type.shape = view->shape;
	seen->is_weak = false;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++)
		seen->operands[i] = apply_view(evaluation, formula->operands[i], view);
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

static bool add_axis(struct view *view, uint64_t size, unsigned old_axis, int64_t step,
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
	if (!array_types_equal(&(struct array_type){ .shape = view.shape },
			       &(struct array_type){ .shape = *shape })) {
		refuse_shapes("match", &formula->type.shape, shape, evaluation->err);
		return NULL;
	}
	for (unsigned axis = 0; axis < shape->rank; axis++) {
		view.old_axes[axis] = axis;
		view.steps[axis] = 1;
	}
	return apply_view(evaluation, formula, &view);
}

static const struct formula *permute(struct evaluation *evaluation, const struct formula *formula,
				     const unsigned *order)
{
	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };

	for (unsigned i = 0; i < shape->rank; i++)
		if (!add_axis(&view, shape->sizes[order[i]], order[i], 1, evaluation->err))
			return NULL;
	return apply_view(evaluation, formula, &view);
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
	return formula ? permute(evaluation, formula, order) : NULL;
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
	return count == rank ? permute(call->evaluation, formula, order)
			     : refuse_formula(call->evaluation, "expected all %u axes", rank);
}

const struct formula *formula_reshape(struct evaluation *evaluation, const struct formula *formula,
				      const struct shape *shape)
{
	if (!formula)
		return NULL;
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

/* One of the sizes may be -1, for what the others leave of `count`. */
static bool read_new_shape(struct evaluation *evaluation, const struct expression *term,
			   uint64_t count, struct shape *shape)
{
	int open_axis = -1;

	if (term->kind == TERM_CALL)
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
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	const struct shape list = shape_of_list(formula ? formula->type.shape.count : 0);

	return formula ? formula_reshape(call->evaluation, formula, &list) : NULL;
}

static bool add_slice(struct evaluation *evaluation, const struct expression *slice, unsigned axis,
		      int64_t size, struct view *view)
{
	int64_t step = 1;

	if (!term_to_whole(evaluation, slice->operands[2], &step))
		return false;
	if (!step)
		return fail(evaluation->err, EINVAL, "a slice cannot have a step of 0");

	int64_t lowest = -(step < 0), highest = size + lowest;
	int64_t ends[] = { step > 0 ? 0 : INT64_MAX, step > 0 ? INT64_MAX : INT64_MIN };
	for (int i = 0; i < 2; i++) {
		if (!term_to_whole(evaluation, slice->operands[i], &ends[i]))
			return false;
		ends[i] = CLAMP(ends[i] < 0 ? ends[i] + size : ends[i], lowest, highest);
	}

	int64_t distance = ends[1] - ends[0], sign = step > 0 ? 1 : -1;
	view->starts[axis] = ends[0];
	return add_axis(view, distance * sign > 0 ? (distance - sign) / step + 1 : 0, axis, step,
			evaluation->err);
}

static bool add_index(struct evaluation *evaluation, const struct expression *item, unsigned axis,
		      int64_t size, struct view *view)
{
	int64_t index = 0;

	if (!term_to_whole(evaluation, item, &index))
		return false;
	view->starts[axis] = index < 0 ? index + size : index;
	return (index >= -size && index < size) ||
	       fail(evaluation->err, EINVAL,
		    "axis %u has size %" PRId64 ", and so no index %" PRId64, axis, size, index);
}

/* Adds the axes from `*axis` up to `end` as they are. */
static bool keep_axes(const struct shape *shape, unsigned *axis, unsigned end, struct view *view,
		      struct error *err)
{
	for (; *axis < end; ++*axis)
		if (!add_axis(view, shape->sizes[*axis], *axis, 1, err))
			return false;
	return true;
}

const struct formula *formula_shorten(struct evaluation *evaluation, const struct formula *formula,
				      uint64_t length)
{
	if (!formula)
		return NULL;

	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	unsigned axis = 0;
	return keep_axes(shape, &axis, shape->rank - 1, &view, evaluation->err) &&
			       add_axis(&view, length, axis, 1, evaluation->err)
		       ? apply_view(evaluation, formula, &view)
		       : NULL;
}

const struct formula *formula_add_axis(struct evaluation *evaluation, const struct formula *formula,
				       unsigned axis)
{
	if (!formula)
		return NULL;

	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	unsigned kept = 0;
	return keep_axes(shape, &kept, axis, &view, evaluation->err) &&
			       add_axis(&view, 1, 0, 0, evaluation->err) &&
			       keep_axes(shape, &kept, shape->rank, &view, evaluation->err)
		       ? apply_view(evaluation, formula, &view)
		       : NULL;
}

const struct formula *formula_subscript(struct evaluation *evaluation,
					const struct formula *formula,
					const struct expression *items)
{
	unsigned indexed = 0, ellipses = 0, axis = 0;

	if (!formula)
		return NULL;

	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	for (const struct expression *item = items; item; item = item->next) {
		ellipses += item->kind == TERM_ELLIPSIS;
		indexed += item->kind != TERM_ELLIPSIS && !term_is_none(item);
	}
	if (indexed > shape->rank || ellipses > 1)
		return refuse_formula(evaluation, "too many indices for %u dimension%s",
				      shape->rank, shape->rank == 1 ? "" : "s");
	for (const struct expression *item = items; item; item = item->next) {
		bool is_added;

		if (item->kind == TERM_ELLIPSIS) {
			is_added = keep_axes(shape, &axis, axis + shape->rank - indexed, &view,
					     evaluation->err);
		} else if (term_is_none(item)) {
			is_added = add_axis(&view, 1, 0, 0, evaluation->err);
		} else {
			is_added = (item->kind == TERM_SLICE ? add_slice : add_index)(
				evaluation, item, axis, (int64_t)shape->sizes[axis], &view);
			axis++;
		}
		if (!is_added)
			return NULL;
	}
	return keep_axes(shape, &axis, shape->rank, &view, evaluation->err)
		       ? apply_view(evaluation, formula, &view)
		       : NULL;
}
