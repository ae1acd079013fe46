/* Terms that stand for no array: whole numbers, types, shapes and axes. */
#include "command/eval/formula.h"

#include <inttypes.h>
#include <string.h>

bool term_is_none(const struct expression *term)
{
	return !term || (term->kind == TERM_NAME &&
			 (!strcmp(term->text, "None") || !strcmp(term->text, "newaxis")));
}

bool term_is_sequence(const struct expression *term)
{
	return term->kind == TERM_TUPLE || term->kind == TERM_LIST;
}

const struct expression *term_owner(const struct expression *term, const char *name)
{
	if (term->kind != TERM_CALL || strcmp(term->text, name) != 0)
		return NULL;
	if (term->operands[0])
		return term->list ? NULL : term->operands[0];
	return term->list && !term->list->next ? term->list : NULL;
}

const struct expression *term_first_item(const struct expression *term)
{
	return term_is_sequence(term) ? term->list : term;
}

const struct expression *term_next_item(const struct expression *term,
					const struct expression *item)
{
	return term_is_sequence(term) ? item->next : NULL;
}

bool term_to_whole(struct evaluation *evaluation, const struct expression *term, int64_t *whole)
{
	if (term_is_none(term))
		return true;

	const struct formula *formula = formula_of(evaluation, term);
	if (!formula)
		return false;
	if (!scalar_is_integer(formula->type.scalar) || formula->type.shape.rank)
		return fail(evaluation->err, EINVAL,
			    "expected a whole number, and no array or fraction, in column %u",
			    term->at + 1);
	if (formula->kind != FORMULA_NUMBER)
		return formula_ask(evaluation, formula_cast(evaluation, formula, SCALAR_I64),
				   whole);
	*whole = formula->number.whole;
	return true;
}

bool term_to_type(struct evaluation *evaluation, const struct expression *term,
		  enum scalar_type *type)
{
	if (term_is_none(term) || (term->kind == TERM_NAME && type_from_name(term->text, type)))
		return true;

	const struct expression *owner = term_owner(term, "dtype");
	if (!owner)
		return fail(evaluation->err, EINVAL, "expected a type such as f32 in column %u",
			    term->at + 1);

	const struct formula *formula = formula_of(evaluation, owner);
	if (formula)
		*type = formula->type.scalar;
	return formula != NULL;
}

bool term_to_shape(struct evaluation *evaluation, const struct expression *term,
		   struct shape *shape)
{
	if (term_is_none(term))
		return true;

	const struct expression *owner = term_owner(term, "shape");
	if (owner) {
		const struct formula *formula = formula_of(evaluation, owner);

		*shape = formula ? formula->type.shape : SHAPE_SCALAR;
		return formula != NULL;
	}
	*shape = SHAPE_SCALAR;
	for (const struct expression *item = term_first_item(term); item;
	     item = term_next_item(term, item)) {
		int64_t size = -1;

		if (!term_to_whole(evaluation, item, &size) ||
		    (size < 0 && !fail(evaluation->err, EINVAL, "expected sizes from 0 up")) ||
		    !shape_extend(shape, size, evaluation->err))
			return false;
	}
	return true;
}

bool term_to_axis(struct evaluation *evaluation, const struct expression *term, unsigned rank,
		  unsigned *axis)
{
	int64_t given = -1;

	if (!term_to_whole(evaluation, term, &given))
		return false;
	*axis = given < 0 ? given + rank : given;
	return (given >= -(int64_t)rank && given < rank) ||
	       fail(evaluation->err, EINVAL, "an array of %u dimension%s has no axis %" PRId64,
		    rank, rank == 1 ? "" : "s", given);
}

bool term_to_axes(struct evaluation *evaluation, const struct expression *term, unsigned rank,
		  uint64_t *axes)
{
	if (term_is_none(term))
		return true;
	*axes = 0;
	for (const struct expression *item = term_first_item(term); item;
	     item = term_next_item(term, item)) {
		unsigned axis;

		if (!term_to_axis(evaluation, item, rank, &axis))
			return false;
		if (*axes >> axis & 1)
			return fail(evaluation->err, EINVAL, "axis %u is given twice", axis);
		*axes |= UINT64_C(1) << axis;
	}
	return true;
}
