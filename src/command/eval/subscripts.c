/* What square brackets take from an array: slices, and the places that numbers, arrays or masks
 * give. */
#include "command/eval/view.h"

#include <inttypes.h>

/* Each item either takes an axis or makes one, but for the ellipsis. */
#define MAX_ITEMS (2 * MAX_RANK + 1)

/* The view keeps each axis that an array indexes, and those are then gathered from. */
struct subscript {
	struct evaluation *evaluation;
	const struct shape *shape;
	struct view view;
	unsigned axis; /* the next of `shape` */
	const struct formula *indices[MAX_RANK];
	unsigned index_count;
	uint64_t indexed_axes; /* of the view */
};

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
	return view_add_axis(view, distance * sign > 0 ? (distance - sign) / step + 1 : 0, axis,
			     step, evaluation->err);
}

static bool add_number(struct subscript *subscript, int64_t index)
{
	unsigned axis = subscript->axis++;
	int64_t size = (int64_t)subscript->shape->sizes[axis];

	subscript->view.starts[axis] = index < 0 ? index + size : index;
	return (index >= -size && index < size) ||
	       refuse_index(axis, size, index, subscript->evaluation->err);
}

static bool add_indices(struct subscript *subscript, const struct formula *indices)
{
	indices = formula_as_indices(subscript->evaluation, indices, subscript->shape,
				     subscript->axis);
	subscript->indices[subscript->index_count++] = indices;
	subscript->indexed_axes |= UINT64_C(1) << subscript->view.shape.rank;
	return indices && view_keep_axes(&subscript->view, subscript->shape, &subscript->axis,
					 subscript->axis + 1, subscript->evaluation->err);
}

/* A mask stands for an array of indices along each of its axes. */
static bool add_mask(struct subscript *subscript, const struct formula *mask)
{
	struct evaluation *evaluation = subscript->evaluation;
	const struct shape *shape = &mask->type.shape;

	if (!shape->rank)
		return fail(evaluation->err, EINVAL, "a mask must have a dimension");
	for (unsigned axis = 0; axis < shape->rank; axis++)
		if (shape->sizes[axis] != subscript->shape->sizes[subscript->axis + axis])
			return refuse_shapes("match", subscript->shape, shape, evaluation->err);

	const struct formula *places = formula_find_true(evaluation, mask);
	for (unsigned axis = 0; axis < shape->rank; axis++) {
		int64_t step = count_along(shape, UINT64_MAX << (axis + 1));
		const struct formula *indices = places;

		if (axis + 1 < shape->rank)
			indices = formula_apply(evaluation, "floor_divide", indices,
						formula_of_whole(evaluation, step), NULL);
		if (axis)
			indices = formula_apply(
				evaluation, "remainder", indices,
				formula_of_whole(evaluation, (int64_t)shape->sizes[axis]), NULL);
		if (!add_indices(subscript, formula_below(evaluation, indices, shape->sizes[axis])))
			return false;
	}
	return true;
}

static bool is_mask(const struct formula *value)
{
	return value && value->type.scalar == SCALAR_BOOL;
}

static bool has_value(const struct expression *item)
{
	return item->kind != TERM_SLICE && item->kind != TERM_ELLIPSIS && !term_is_none(item);
}

/* An ellipsis stands for `skipped` axes. */
static bool add_item(struct subscript *subscript, const struct expression *item,
		     const struct formula *value, unsigned skipped)
{
	struct error *err = subscript->evaluation->err;
	unsigned axis = subscript->axis;

	if (item->kind == TERM_ELLIPSIS)
		return view_keep_axes(&subscript->view, subscript->shape, &subscript->axis,
				      axis + skipped, err);
	if (item->kind == TERM_SLICE)
		return add_slice(subscript->evaluation, item, subscript->axis++,
				 (int64_t)subscript->shape->sizes[axis], &subscript->view);
	if (!value)
		return view_add_axis(&subscript->view, 1, 0, 0, err);
	if (is_mask(value))
		return add_mask(subscript, value);
	if (value->kind == FORMULA_NUMBER && !value->type.shape.rank &&
	    scalar_is_integer(value->type.scalar))
		return add_number(subscript, value->number.whole);
	return add_indices(subscript, value);
}

/* Gives each item's value or NULL, and how many of the axes no item takes. */
static bool read_values(struct evaluation *evaluation, const struct expression *items,
			unsigned rank, const struct formula **values, unsigned *skipped)
{
	unsigned count = 0, taken = 0, ellipses = 0;

	for (; items && count < MAX_ITEMS; items = items->next, count++) {
		if (has_value(items) && !(values[count] = formula_of(evaluation, items)))
			return false;
		ellipses += items->kind == TERM_ELLIPSIS;
		taken += is_mask(values[count]) ? values[count]->type.shape.rank
						: values[count] || items->kind == TERM_SLICE;
	}
	*skipped = rank - taken;
	return (!items && taken <= rank && ellipses <= 1) ||
	       fail(evaluation->err, EINVAL, "too many indices for %u dimension%s", rank,
		    rank == 1 ? "" : "s");
}

/* As in NumPy, the indices' own axes come first unless their items stand side by side. */
static const struct formula *gather(const struct subscript *subscript,
				    const struct formula *formula, const struct expression *items)
{
	unsigned runs = 0, first = __builtin_ctzll(subscript->indexed_axes);

	for (const struct expression *item = items; item; item = item->next)
		runs += has_value(item) && (!item->next || !has_value(item->next));
	if (runs > 1) {
		formula =
			formula_move_last(subscript->evaluation, formula, ~subscript->indexed_axes);
		first = 0;
	}
	return formula_gather(subscript->evaluation, formula, first, subscript->indices,
			      subscript->index_count);
}

/* Not inlined, since the view is large and expressions nest. */
G_NO_INLINE static const struct formula *take_items(struct evaluation *evaluation,
						    const struct formula *formula,
						    const struct expression *items)
{
	const struct shape *shape = &formula->type.shape;
	struct subscript subscript = { evaluation, shape, { SHAPE_SCALAR, shape->rank } };
	const struct formula *values[MAX_ITEMS] = { NULL };
	unsigned skipped, count = 0;

	if (!read_values(evaluation, items, shape->rank, values, &skipped))
		return NULL;
	for (const struct expression *item = items; item; item = item->next)
		if (!add_item(&subscript, item, values[count++], skipped))
			return NULL;
	if (!view_keep_axes(&subscript.view, shape, &subscript.axis, shape->rank, evaluation->err))
		return NULL;
	formula = view_apply(evaluation, formula, &subscript.view);
	return subscript.index_count ? gather(&subscript, formula, items) : formula;
}

const struct formula *formula_of_subscript(struct evaluation *evaluation,
					   const struct expression *term)
{
	const struct expression *array = term->operands[0], *items = term->list;
	const struct expression *owner = term_owner(array, "shape");

	if (owner && items && !items->next && has_value(items) && !term_is_sequence(items))
		return call_size(&(struct call_site){ evaluation, "size", { owner, items } });

	const struct formula *formula = formula_of(evaluation, array);
	return formula ? take_items(evaluation, formula, items) : NULL;
}
