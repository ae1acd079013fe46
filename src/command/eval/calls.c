/* Calls: the functions that are not element-wise, and the matching of arguments to parameters. */
#include "command/eval/formula.h"

#include <string.h>

static array_function call_astype, call_clip;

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

static const struct known_function functions[] = {
	{ "astype", 2, { "a", "dtype" }, call_astype },
	{ "clip", 1, { "a", "min", "max" }, call_clip },
	{ "size", 1, { "a", "axis" }, call_size },
	{ "ndim", 1, { "a" }, call_ndim },
	{ "shape", 1, { "a" }, call_shape },
	{ "matmul", 2, { "a", "b" }, call_matmul },
	{ "dot", 2, { "a", "b" }, call_matmul },
	FFT("fft"),
	FFT("ifft"),
	FFT("rfft"),
	FFT("irfft"),
	{ "T", 1, { "a" }, call_transpose },
	{ "transpose", 1, { "a", "axes" }, call_transpose },
	{ "reshape", 2, { "a", "shape" }, call_reshape },
	{ "ravel", 1, { "a" }, call_ravel },
	{ "swapaxes", 3, { "a", "axis1", "axis2" }, call_swapaxes },
	{ "expand_dims", 2, { "a", "axis" }, call_expand_dims },
	{ "squeeze", 1, { "a", "axis" }, call_squeeze },
	{ "flip", 1, { "m", "axis" }, call_flip },
	{ "diff", 1, { "a", "n", "axis" }, call_diff },
	{ "take", 2, { "a", "indices", "axis" }, call_take },
	{ "flatnonzero", 1, { "a" }, call_flatnonzero },
	{ "concatenate", 1, { "arrays", "axis" }, call_join },
	{ "stack", 1, { "arrays", "axis" }, call_join },
	{ "hstack", 1, { "tup" }, call_join },
	{ "vstack", 1, { "tup" }, call_join },
	REDUCTION("sum"),
	REDUCTION("prod"),
	REDUCTION("mean"),
	REDUCTION("min"),
	REDUCTION("max"),
	REDUCTION("argmin"),
	REDUCTION("argmax"),
	REDUCTION("any"),
	REDUCTION("all"),
	REDUCTION("nanmin"),
	REDUCTION("nanmax"),
	{ "var", 1, { "a", "axis", "ddof", "keepdims" }, call_variance },
	{ "std", 1, { "a", "axis", "ddof", "keepdims" }, call_variance },
	{ "norm", 1, { "x", "ord", "axis", "keepdims" }, call_norm },
	{ "cumsum", 1, { "a", "axis" }, call_cumsum },
	{ "sort", 1, { "a", "axis" }, call_sort },
	{ "argsort", 1, { "a", "axis" }, call_sort },
	{ "bincount", 1, { "x", "minlength" }, call_bincount },
	{ "arange", 1, { "start", "stop", "step", "dtype" }, call_arange },
	{ "linspace", 2, { "start", "stop", "num", "endpoint", "dtype" }, call_linspace },
	{ "zeros", 1, { "shape", "dtype" }, call_constant },
	{ "ones", 1, { "shape", "dtype" }, call_constant },
	{ "full", 2, { "shape", "fill_value", "dtype" }, call_full },
	{ "uniform", 0, { "low", "high", "size", "dtype", "seed" }, call_random_floats },
	{ "normal", 0, { "loc", "scale", "size", "dtype", "seed" }, call_random_floats },
	{ "integers", 1, { "low", "high", "size", "dtype", "seed" }, call_integers },
};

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

const struct formula *call_read_axes(const struct call_site *call, unsigned index, uint64_t *axes)
{
	const struct formula *formula = formula_of(call->evaluation, call->arguments[0]);

	if (!formula)
		return NULL;
	*axes = (UINT64_C(1) << formula->type.shape.rank) - 1;
	return term_to_axes(call->evaluation, call->arguments[index], formula->type.shape.rank,
			    axes)
		       ? formula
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

	const struct formula *result =
		formula_apply(call->evaluation, call->name, operands[0], operands[1], operands[2]);
	if (arity == 2 && !strcmp(call->name, "remainder") && operands[1]->is_weak &&
	    operands[1]->number.kind == QUANTITY_WHOLE && operands[1]->number.whole > 0)
		return formula_below(call->evaluation, result, operands[1]->number.whole);
	return result;
}

static bool refuse_arguments(const struct known_function *function, struct error *err)
{
	error_set(err, EINVAL, "expected %s(", function->name);
	for (unsigned i = 0; i < MAX_CALL_ARGUMENTS && function->parameters[i]; i++)
		error_append(err, "%s%s%s", i ? ", " : "", function->parameters[i],
			     i < function->required ? "" : "=");
	error_append(err, ")");
	return false;
}

static bool match_arguments(const struct known_function *function, const struct expression *term,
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

/* Some functions also take a tuple's items as arguments of their own. */
static bool takes_items(const struct expression *term)
{
	static const char *const methods[] = { "reshape", "transpose", NULL };
	static const char *const others[] = { "rand", "randn", NULL };

	return term->list && term->list->next &&
	       g_strv_contains(term->operands[0] ? methods : others, term->text);
}

static const struct known_function *find_function(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (!strcmp(functions[i].name, name))
			return &functions[i];
	return definition_find(name);
}

const struct formula *formula_of_call(struct evaluation *evaluation, const struct expression *term)
{
	const struct elementwise *elementwise = elementwise_find(term->text);
	struct call_site call = { evaluation, term->text, .at = term->at };
	enum scalar_type type;

	if (elementwise) {
		unsigned arity = elementwise_arity(elementwise);
		const struct known_function function = {
			term->text, arity, { "a", arity > 1 ? "b" : NULL, arity > 2 ? "c" : NULL }
		};

		return match_arguments(&function, term, &call)
			       ? call_elementwise(&call, arity, term->kind == TERM_OPERATOR)
			       : NULL;
	}
	if (type_from_name(term->text, &type))
		return match_arguments(&(struct known_function){ term->text, 1, { "a" } }, term,
				       &call)
			       ? formula_cast(evaluation, formula_of(evaluation, call.arguments[0]),
					      type)
			       : NULL;

	const struct known_function *function = find_function(term->text);
	struct expression items = { TERM_TUPLE, .list = term->list, .at = term->at },
			  gathered = *term;
	if (!function)
		return refuse_formula(evaluation, "'%.80s' is not a function", term->text);
	if (takes_items(term))
		gathered.list = &items;
	return match_arguments(function, &gathered, &call) ? function->call(&call) : NULL;
}
