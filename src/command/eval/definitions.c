/* The functions that are written in terms of others, in the notation of any expression. */
#include "command/eval/formula.h"

#include <string.h>

/* A default may name the parameters before it. No other name may stand for a value. */
static const char *const texts[][2] = {
	{ "absolute(a)", "abs(a)" },
	{ "amax(a, axis=None, keepdims=0)", "max(a, axis, keepdims)" },
	{ "amin(a, axis=None, keepdims=0)", "min(a, axis, keepdims)" },
	{ "conjugate(a)", "conj(a)" },
	{ "flatten(a)", "ravel(a)" },
	{ "len(a)", "a.shape[0]" },
	{ "array(a, dtype=a.dtype)", "astype(a, dtype)" },
	{ "asarray(a, dtype=None)", "array(a, dtype)" },
	{ "copy(a)", "array(a)" },

	{ "full_like(a, fill_value, dtype=a.dtype)", "full(a.shape, fill_value, dtype)" },
	{ "zeros_like(a, dtype=None)", "full_like(a, 0, dtype)" },
	{ "ones_like(a, dtype=None)", "full_like(a, 1, dtype)" },
	{ "empty_like(a, dtype=None)", "full_like(a, 0, dtype)" },
	{ "empty(shape, dtype=None)", "zeros(shape, dtype)" },
	{ "eye(N, M=N, k=0, dtype=f64)", "astype(arange(N)[:, None] + k == arange(M), dtype)" },
	{ "identity(n, dtype=None)", "eye(n, dtype=dtype)" },
	{ "tri(N, M=N, k=0, dtype=f64)", "astype(arange(N)[:, None] + k >= arange(M), dtype)" },
	{ "rand(size=None)", "uniform(size=size)" },
	{ "random(size=None)", "uniform(size=size)" },
	{ "randn(size=None)", "normal(size=size)" },
	{ "randint(low, high=None, size=None, dtype=None)", "integers(low, high, size, dtype)" },

	{ "outer(a, b)", "ravel(a)[:, None] * ravel(b)" },
	/* One dimension stands for each row of a square. */
	{ "tril(m, k=0)",
	  "where(tri(m.shape[1 // m.ndim - 2], m.shape[-1], k, bool), m, zeros((), m.dtype))" },
	{ "triu(m, k=0)",
	  "where(tri(m.shape[1 // m.ndim - 2], m.shape[-1], k - 1, bool), zeros((), m.dtype), m)" },
	{ "roll(a, shift, axis=None)",
	  "take(a, arange(size(a, axis) - shift, 2 * size(a, axis) - shift) % size(a, axis), axis)"
	  ".reshape(a.shape)" },
	{ "repeat(a, repeats, axis=None)",
	  "take(a, arange(size(a, axis) * repeats) // repeats % size(a, axis), axis)" },
	{ "tile(A, reps)", "take(A, arange(A.shape[-1] * reps) % A.shape[-1], -1)" },

	{ "isclose(a, b, rtol=1e-5, atol=1e-8)",
	  "(abs(a - b * 1.0) <= atol + rtol * abs(b * 1.0)) & isfinite(b) | (a == b)" },
	{ "allclose(a, b, rtol=None, atol=None)", "all(isclose(a, b, rtol, atol))" },
	{ "count_nonzero(a, axis=None, keepdims=0)", "sum(bool(a), axis, keepdims)" },
	{ "nansum(a, axis=None, keepdims=0)", "sum(where(isnan(a), 0, a), axis, keepdims)" },
	{ "nanmean(a, axis=None, keepdims=0)", "astype(nansum(a * 1.0, axis, keepdims) / "
					       "sum(~isnan(a), axis, keepdims), (a * 1.0).dtype)" },
	{ "median(a, axis=None)",
	  "where(any(isnan(a), axis), max(a, axis), mean(take(sort(a, axis), "
	  "arange((size(a, axis) - 1) // 2, size(a, axis) // 2 + 1), axis), axis))" },
};

struct definition {
	struct known_function function;
	struct expression *heading, *body;
};

struct expansion {
	struct evaluation *evaluation;
	const struct known_function *function;
	const struct expression *arguments[MAX_CALL_ARGUMENTS];
	unsigned at;
};

static struct expression *copy_term(struct evaluation *evaluation, const struct expression *term)
{
	struct expression *copy = g_memdup2(term, sizeof(*term));

	g_ptr_array_add(evaluation->scraps, copy);
	return copy;
}

static const struct expression *argument_named(const struct expansion *expansion, const char *name)
{
	for (unsigned i = 0; i < MAX_CALL_ARGUMENTS; i++)
		if (!g_strcmp0(expansion->function->parameters[i], name))
			return expansion->arguments[i];
	return NULL;
}

/* Copies the term and the items after it, with the arguments in place of their names. */
static struct expression *expand(const struct expansion *expansion, const struct expression *term)
{
	if (!term)
		return NULL;

	const struct expression *argument =
		term->kind == TERM_NAME ? argument_named(expansion, term->text) : NULL;
	struct expression *copy = copy_term(expansion->evaluation, argument ? argument : term);
	if (argument) {
		copy->original = argument->original ? argument->original : argument;
		copy->keyword = term->keyword;
	} else {
		for (size_t i = 0; i < G_N_ELEMENTS(term->operands); i++)
			copy->operands[i] = expand(expansion, term->operands[i]);
		copy->list = expand(expansion, term->list);
		copy->at = expansion->at;
	}
	copy->next = expand(expansion, term->next);
	return copy;
}

static const struct formula *call_defined(const struct call_site *call)
{
	const struct definition *definition =
		(const struct definition *)definition_find(call->name);
	struct expansion expansion = { call->evaluation, &definition->function, .at = call->at };
	unsigned i = 0;

	for (const struct expression *item = definition->heading->list; item;
	     item = item->next, i++) {
		bool has_default = item->keyword && term_is_none(call->arguments[i]);

		expansion.arguments[i] =
			has_default ? expand(&expansion, item) : call->arguments[i];
	}
	return formula_of(call->evaluation, expand(&expansion, definition->body));
}

static struct expression *parse(const char *text)
{
	struct error err;
	struct expression *expression = expression_parse_numpy(text, strlen(text), &err);

	g_assert(expression);
	return expression;
}

static void *parse_all(G_GNUC_UNUSED void *unused)
{
	static struct definition definitions[G_N_ELEMENTS(texts)];

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		struct expression *heading = parse(texts[i][0]);
		struct known_function function = { heading->text, .call = call_defined };
		unsigned count = 0;

		for (const struct expression *item = heading->list; item; item = item->next) {
			function.parameters[count++] = item->keyword ? item->keyword : item->text;
			function.required += !item->keyword;
		}
		definitions[i] = (struct definition){ function, heading, parse(texts[i][1]) };
	}
	return definitions;
}

const struct known_function *definition_find(const char *name)
{
	static GOnce once = G_ONCE_INIT;
	const struct definition *definitions = g_once(&once, parse_all, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		if (!strcmp(definitions[i].function.name, name))
			return &definitions[i].function;
	return NULL;
}
