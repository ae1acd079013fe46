/* Calls: the functions that are not element-wise, and the matching of arguments to parameters. */
#include "command/eval/formula.h"

#include <inttypes.h>
#include <string.h>

static array_function call_astype, call_clip, call_size;

#define REDUCTION(name)                                                                            \
	{                                                                                          \
		name, 1, { "a", "axis", "keepdims" }, call_reduction                               \
	}

#define FFT(name)                                                                                  \
	{ name, 1, { "a", "n", "axis" }, call_fft },                                               \
		{ name "2", 1, { "a", "s", "axes" }, call_fft },                                   \
	{                                                                                          \
		name "n", 1, { "a", "s", "axes" }, call_fft                                        \
	}

static const struct function {
	const char *name;
	unsigned required;
	const char *parameters[MAX_CALL_ARGUMENTS];
	array_function *call;
} functions[] = {
	{ "astype", 2, { "a", "dtype" }, call_astype },
	{ "clip", 1, { "a", "min", "max" }, call_clip },
	{ "size", 1, { "a" }, call_size },
	{ "matmul", 2, { "a", "b" }, call_matmul },
	FFT("fft"),
	FFT("ifft"),
	FFT("rfft"),
	FFT("irfft"),
	{ "T", 1, { "a" }, call_transpose },
	{ "transpose", 1, { "a", "axes" }, call_transpose },
	{ "reshape", 2, { "a", "shape" }, call_reshape },
	{ "ravel", 1, { "a" }, call_ravel },
	REDUCTION("sum"),
	REDUCTION("prod"),
	REDUCTION("mean"),
	REDUCTION("min"),
	REDUCTION("max"),
	REDUCTION("argmin"),
	REDUCTION("argmax"),
	REDUCTION("any"),
	REDUCTION("all"),
	{ "cumsum", 1, { "a", "axis" }, call_cumsum },
	{ "sort", 1, { "a", "axis" }, call_sort },
	{ "argsort", 1, { "a", "axis" }, call_sort },
	{ "bincount", 1, { "x", "minlength" }, call_bincount },
	{ "arange", 1, { "start", "stop", "step", "dtype" }, call_arange },
	{ "zeros", 1, { "shape", "dtype" }, call_constant },
	{ "ones", 1, { "shape", "dtype" }, call_constant },
	{ "full", 2, { "shape", "fill_value", "dtype" }, call_full },
	{ "uniform", 0, { "low", "high", "size", "dtype", "seed" }, call_random_floats },
	{ "normal", 0, { "loc", "scale", "size", "dtype", "seed" }, call_random_floats },
	{ "integers", 1, { "low", "high", "size", "dtype", "seed" }, call_integers },
};

bool term_is_none(const struct expression *term)
{
	return !term || (term->kind == TERM_NAME &&
			 (!strcmp(term->text, "None") || !strcmp(term->text, "newaxis")));
}

const struct expression *term_first_item(const struct expression *term)
{
	return term->kind == TERM_TUPLE ? term->list : term;
}

const struct expression *term_next_item(const struct expression *term,
					const struct expression *item)
{
	return term->kind == TERM_TUPLE ? item->next : NULL;
}

bool term_to_whole(struct evaluation *evaluation, const struct expression *term, int64_t *whole)
{
	if (term_is_none(term))
		return true;

	const struct formula *formula = formula_of(evaluation, term);
	if (!formula)
		return false;
	if (formula->kind != FORMULA_NUMBER || formula->number.kind != QUANTITY_WHOLE ||
	    formula->type.shape.rank)
		return fail(evaluation->err, EINVAL,
			    "expected a whole number, and no array or fraction, in column %u",
			    term->at + 1);
	*whole = formula->number.whole;
	return true;
}

bool term_to_type(struct evaluation *evaluation, const struct expression *term,
		  enum scalar_type *type)
{
	return term_is_none(term) ||
	       (term->kind == TERM_NAME && type_from_name(term->text, type)) ||
	       fail(evaluation->err, EINVAL, "expected a type such as f32 in column %u",
		    term->at + 1);
}

bool term_to_shape(struct evaluation *evaluation, const struct expression *term,
		   struct shape *shape)
{
	if (term_is_none(term))
		return true;
	if (term->kind == TERM_CALL && term->operands[0] && !strcmp(term->text, "shape")) {
		const struct formula *formula = formula_of(evaluation, term->operands[0]);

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

static const struct formula *call_astype(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);
	enum scalar_type type = SCALAR_F64;

	return formula && term_to_type(call->evaluation, call->arguments[1], &type)
		       ? formula_cast(call->evaluation, formula, type)
		       : NULL;
}

static const struct formula *call_clip(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);

	for (int i = 1; formula && i <= 2; i++)
		if (!term_is_none(call->arguments[i]))
			formula = formula_apply(
				call->evaluation, i == 1 ? "maximum" : "minimum", formula,
				formula_of(call->evaluation, call->arguments[i]), NULL);
	return formula;
}

static const struct formula *call_size(const struct call_site *call)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);

	return formula ? formula_of_whole(call->evaluation, (int64_t)formula->type.shape.count)
		       : NULL;
}

/* As in NumPy, the two usual powers of an array are those functions. */
static const struct formula *apply_power(struct evaluation *evaluation, const struct formula *base,
					 const struct formula *exponent)
{
	double known = exponent->is_weak && !type_is_complex(exponent->type.scalar)
			       ? quantity_as_real(exponent->number)
			       : 1;
	bool is_float = !scalar_is_integer(base->type.scalar);
	bool is_whole = exponent->type.scalar == SCALAR_I64;

	if (!is_float && is_whole && known < 0)
		return refuse_formula(evaluation, "an integer has no negative powers: cast it");
	if (known == 2 && !base->is_weak && (is_float || is_whole))
		return formula_apply(evaluation, "square", base, NULL, NULL);
	if (known == 0.5 && is_float)
		return formula_apply(evaluation, "sqrt", base, NULL, NULL);
	return formula_apply(evaluation, "power", base, exponent, NULL);
}

static const struct formula *call_elementwise(const struct call_site *call, unsigned arity,
					      bool is_operator)
{
	const struct formula *operands[MAX_OPERANDS] = { NULL };
	bool are_weak = true;

	for (unsigned i = 0; i < arity; i++) {
		if (!(operands[i] = formula_of(call->evaluation, call->arguments[i])))
			return NULL;
		are_weak &= operands[i]->is_weak;
	}
	if (is_operator && are_weak && operator_folds(call->name))
		return formula_fold(call->evaluation, call->name, operands[0], operands[1]);
	if (arity == 2 && !strcmp(call->name, "power"))
		return apply_power(call->evaluation, operands[0], operands[1]);
	return formula_apply(call->evaluation, call->name, operands[0], operands[1], operands[2]);
}

static bool refuse_arguments(const struct function *function, struct error *err)
{
	error_set(err, EINVAL, "expected %s(", function->name);
	for (unsigned i = 0; i < MAX_CALL_ARGUMENTS && function->parameters[i]; i++)
		error_append(err, "%s%s%s", i ? ", " : "", function->parameters[i],
			     i < function->required ? "" : "=");
	error_append(err, ")");
	return false;
}

static bool match_arguments(const struct function *function, const struct expression *term,
			    struct call_site *call)
{
	unsigned given = 0;

	for (; given < 2 && term->operands[given]; given++)
		call->arguments[given] = term->operands[given];
	for (const struct expression *item = term->list; item; item = item->next) {
		unsigned at = item->keyword ? 0 : given++;

		while (item->keyword && at < MAX_CALL_ARGUMENTS &&
		       g_strcmp0(function->parameters[at], item->keyword) != 0)
			at++;
		if (at >= MAX_CALL_ARGUMENTS || !function->parameters[at] || call->arguments[at])
			return refuse_arguments(function, call->evaluation->err);
		call->arguments[at] = item;
	}
	for (unsigned i = 0; i < function->required; i++)
		if (!call->arguments[i])
			return refuse_arguments(function, call->evaluation->err);
	return true;
}

/* The methods reshape() and transpose() also take a tuple's items as arguments of their own. */
static bool takes_items(const struct expression *term)
{
	return term->operands[0] && term->list && term->list->next &&
	       (!strcmp(term->text, "reshape") || !strcmp(term->text, "transpose"));
}

const struct formula *formula_of_call(struct evaluation *evaluation, const struct expression *term)
{
	const struct elementwise *elementwise = elementwise_find(term->text);
	const struct expression items = { TERM_TUPLE, .list = term->list, .at = term->at };
	struct call_site call = { evaluation, term->text };
	enum scalar_type type;

	if (elementwise) {
		unsigned arity = elementwise_arity(elementwise);
		const struct function function = {
			term->text, arity, { "a", arity > 1 ? "b" : NULL, arity > 2 ? "c" : NULL }
		};

		return match_arguments(&function, term, &call)
			       ? call_elementwise(&call, arity, term->kind == TERM_OPERATOR)
			       : NULL;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		if (strcmp(functions[i].name, term->text) != 0)
			continue;
		if (takes_items(term))
			call = (struct call_site){ evaluation,
						   term->text,
						   { term->operands[0], &items } };
		else if (!match_arguments(&functions[i], term, &call))
			return NULL;
		return functions[i].call(&call);
	}
	if (!type_from_name(term->text, &type))
		return refuse_formula(evaluation, "'%.80s' is not a function", term->text);
	return match_arguments(&(struct function){ term->text, 1, { "a" } }, term, &call)
		       ? formula_cast(evaluation, formula_of(evaluation, call.arguments[0]), type)
		       : NULL;
}
