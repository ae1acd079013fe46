/* Arrays that are joined into one: by a list in square brackets, or by a function. */
#include "command/eval/formula.h"

#include <string.h>

struct part {
	const struct formula *formula;
	uint64_t start; /* along the axis */
};

struct join {
	struct evaluation *evaluation;
	const char *function;
	const struct expression *given_axis;
	GArray *parts; /* those that have a length */
	unsigned axis;
	struct array_type type; /* of the parts so far */
};

/* Gives the part the axis along which the function joins, if it lacks that, and notes which it is.
 */
static const struct formula *prepare_part(struct join *join, const struct formula *part)
{
	struct evaluation *evaluation = join->evaluation;
	unsigned rank = part->type.shape.rank;
	bool is_stacked = !strcmp(join->function, "stack");

	if (!strcmp(join->function, "vstack"))
		return formula_add_axes(evaluation, part, 0, 2 - MIN(rank, 2));
	if (!strcmp(join->function, "hstack")) {
		join->axis = rank > 1;
		return formula_add_axes(evaluation, part, 0, !rank);
	}
	if (!is_stacked && join->given_axis && term_is_none(join->given_axis))
		return formula_ravel(evaluation, part);
	if (!is_stacked && !rank)
		return refuse_formula(evaluation,
				      "a single number has no axis: put it in brackets");
	if (join->given_axis &&
	    !term_to_axis(evaluation, join->given_axis, rank + is_stacked, &join->axis))
		return NULL;
	return formula_add_axes(evaluation, part, join->axis, is_stacked);
}

static bool add_part(struct join *join, const struct formula *part)
{
	const struct shape *own = &part->type.shape;
	struct shape *shape = &join->type.shape, longer = SHAPE_SCALAR;
	bool is_first = !shape->rank, fits = is_first || own->rank == shape->rank;
	uint64_t start = is_first ? 0 : shape->sizes[join->axis];

	for (unsigned axis = 0; fits && axis < own->rank; axis++) {
		fits = is_first || axis == join->axis || own->sizes[axis] == shape->sizes[axis];
		if (!shape_extend(&longer, own->sizes[axis] + (axis == join->axis ? start : 0),
				  join->evaluation->err))
			return false;
	}
	if (!fits)
		return refuse_shapes("fit together", shape, own, join->evaluation->err);
	join->type =
		(struct array_type){ types_promote(join->type.scalar, part->type.scalar), longer };
	if (own->count)
		g_array_append_vals(join->parts, &(struct part){ part, start }, 1);
	return true;
}

/* Every part is read for every element, so outside its own it stays at one of its ends. */
static const struct formula *read_part(const struct join *join, const struct part *part,
				       const struct formula *places)
{
	struct evaluation *evaluation = join->evaluation;
	const struct formula *formula = part->formula;

	if (formula->type.shape.sizes[join->axis] > 1) {
		const struct formula *start = formula_of_i64(evaluation, (int64_t)part->start);
		const struct formula *index =
			formula_of_code(evaluation, "$0 < $1 ? 0 : $0 - $1", SCALAR_I64,
					(const struct formula *[]){ places, start, NULL });

		formula = formula_gather(evaluation, formula, join->axis, &index, 1);
	}
	return formula_cast(evaluation, formula, join->type.scalar);
}

static const struct formula *choose_part(const struct join *join, const struct part *parts,
					 unsigned count, const struct formula *places)
{
	struct evaluation *evaluation = join->evaluation;
	unsigned half = count / 2;

	if (!half)
		return read_part(join, parts, places);

	const struct formula *is_early = formula_apply(
		evaluation, "less",
		formula_add_axes(evaluation, places, 1, join->type.shape.rank - join->axis - 1),
		formula_of_whole(evaluation, (int64_t)parts[half].start), NULL);
	const struct formula *early = choose_part(join, parts, half, places);
	return formula_apply(evaluation, "where", is_early, early,
			     choose_part(join, parts + half, count - half, places));
}

const struct formula *call_join(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct expression *list = call->arguments[0];
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct part));
	struct join join = { evaluation, call->name, call->arguments[1], parts,
			     .type = { SCALAR_BOOL } };

	if (!term_is_sequence(list) || !list->list)
		return refuse_formula(evaluation,
				      "expected a list of at least one item, such as [a, b]");
	for (const struct expression *item = list->list; item; item = item->next) {
		const struct formula *part = formula_of(evaluation, item);

		if (!part || !(part = prepare_part(&join, part)) || !add_part(&join, part))
			return NULL;
	}

	const struct shape line = shape_of_list(join.type.shape.sizes[join.axis]);
	const struct formula *joined =
		parts->len ? choose_part(&join, (struct part *)parts->data, parts->len,
					 formula_of_places(evaluation, &line, NULL))
			   : formula_cast(evaluation, formula_of_whole(evaluation, 0),
					  join.type.scalar);
	return formula_broadcast(evaluation, joined, &join.type.shape);
}
