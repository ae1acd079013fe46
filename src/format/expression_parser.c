#include "format/expression.h"

#include "base/scalar.h"
#include "base/words.h"

#include <string.h>

struct parser {
	const char *next, *end;
	unsigned terms, depth;
	struct error *err;
	const char *start;
	bool is_numpy;
};

struct infix {
	const char *spelling;
	enum term_kind kind;
	unsigned precedence;
	const char *function; /* of TERM_OPERATOR */
};

/* A spelling comes before any that it starts with. */
static const struct infix infixes[] = {
	{ "||", TERM_OR, 1 },	    { "&&", TERM_AND, 2 },	  { "|", TERM_BIT_OR, 3 },
	{ "^", TERM_BIT_XOR, 4 },   { "&", TERM_BIT_AND, 5 },	  { "==", TERM_EQUAL, 6 },
	{ "!=", TERM_UNEQUAL, 6 },  { "<<", TERM_SHIFT_LEFT, 8 }, { ">>", TERM_SHIFT_RIGHT, 8 },
	{ "<=", TERM_AT_MOST, 7 },  { ">=", TERM_AT_LEAST, 7 },	  { "<", TERM_LESS, 7 },
	{ ">", TERM_GREATER, 7 },   { "+", TERM_ADD, 9 },	  { "-", TERM_SUBTRACT, 9 },
	{ "*", TERM_MULTIPLY, 10 }, { "/", TERM_DIVIDE, 10 },	  { "%", TERM_REMAINDER, 10 },
};

#define NUMPY_COMPARISON 1

static const struct infix numpy_infixes[] = {
	{ "<<", TERM_OPERATOR, 5, "left_shift" },
	{ ">>", TERM_OPERATOR, 5, "right_shift" },
	{ "==", TERM_OPERATOR, NUMPY_COMPARISON, "equal" },
	{ "!=", TERM_OPERATOR, NUMPY_COMPARISON, "not_equal" },
	{ "<=", TERM_OPERATOR, NUMPY_COMPARISON, "less_equal" },
	{ ">=", TERM_OPERATOR, NUMPY_COMPARISON, "greater_equal" },
	{ "<", TERM_OPERATOR, NUMPY_COMPARISON, "less" },
	{ ">", TERM_OPERATOR, NUMPY_COMPARISON, "greater" },
	{ "|", TERM_OPERATOR, 2, "bitwise_or" },
	{ "^", TERM_OPERATOR, 3, "bitwise_xor" },
	{ "&", TERM_OPERATOR, 4, "bitwise_and" },
	{ "+", TERM_OPERATOR, 6, "add" },
	{ "-", TERM_OPERATOR, 6, "subtract" },
	{ "*", TERM_OPERATOR, 7, "multiply" },
	{ "//", TERM_OPERATOR, 7, "floor_divide" },
	{ "/", TERM_OPERATOR, 7, "divide" },
	{ "%", TERM_OPERATOR, 7, "remainder" },
	{ "@", TERM_OPERATOR, 7, "matmul" },
};

static const struct function {
	const char *name;
	enum term_kind kind;
	bool takes_buffer;
	unsigned operand_count; /* besides that */
} functions[] = {
	{ "min", TERM_MIN, false, 2 },		 { "max", TERM_MAX, false, 2 },
	{ "ceil_div", TERM_CEIL_DIV, false, 2 }, { "size", TERM_SIZE, true, 0 },
	{ "shape", TERM_SHAPE, true, 1 },
};

void expression_destroy(struct expression *expression)
{
	if (!expression)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(expression->operands); i++)
		expression_destroy(expression->operands[i]);
	expression_destroy(expression->list);
	expression_destroy(expression->next);
	g_free(expression->keyword);
	g_free(expression->text);
	g_free(expression);
}

bool expression_may_nest(unsigned depth, struct error *err)
{
	return depth <= MAX_TERMS ||
	       fail(err, E2BIG, "an expression may have at most %d terms inside each other",
		    MAX_TERMS);
}

bool expression_is_name(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!is_name_character(text[i]))
			return false;
	return length && !g_ascii_isdigit(*text);
}

void expression_add_names(const struct expression *expression, GHashTable *names)
{
	if (!expression)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(expression->operands); i++)
		expression_add_names(expression->operands[i], names);
	if (expression->kind == TERM_NAME || expression->is_indirect)
		g_hash_table_add(names, g_strdup(expression->text));
}

static bool is_hexadecimal(const char *text, size_t length)
{
	return length > 2 && !g_ascii_strncasecmp(text, "0x", 2);
}

bool quantity_parse(const char *text, size_t length, struct quantity *number, struct error *err)
{
	size_t sign = length && (*text == '-' || *text == '+');
	const char *digits = text + sign;
	size_t count = length - sign;
	bool is_real = false;
	uint64_t magnitude;

	for (size_t i = 0; i < count && !is_hexadecimal(digits, count); i++)
		is_real |= digits[i] == '.' || g_ascii_tolower(digits[i]) == 'e';
	if (count && (g_ascii_isdigit(*digits) || *digits == '.')) {
		number->kind = is_real ? QUANTITY_REAL : QUANTITY_WHOLE;
		if (is_real && scalar_parse(SCALAR_F64, text, length, &number->real, err))
			return true;
		if (!is_real && size_parse(digits, count, &magnitude, err)) {
			number->whole = *text == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
			return true;
		}
	}
	return fail(err, EINVAL, "'%.*s' is not a number, or too large a one", (int)MIN(length, 80),
		    text);
}

static void skip_spaces(struct parser *parser)
{
	while (parser->next < parser->end && g_ascii_isspace(*parser->next))
		parser->next++;
}

static bool comes_next(struct parser *parser, const char *spelling)
{
	skip_spaces(parser);
	return (size_t)(parser->end - parser->next) >= strlen(spelling) &&
	       !memcmp(parser->next, spelling, strlen(spelling));
}

static bool take(struct parser *parser, const char *spelling)
{
	bool is_there = comes_next(parser, spelling);

	parser->next += is_there ? strlen(spelling) : 0;
	return is_there;
}

static bool refuse(const struct parser *parser, const char *expected)
{
	if (parser->next == parser->end)
		return fail(parser->err, EINVAL, "expected %s at the end", expected);
	return fail(parser->err, EINVAL, "expected %s before '%.*s'", expected,
		    (int)MIN(parser->end - parser->next, 40), parser->next);
}

static bool expect(struct parser *parser, const char *spelling)
{
	return take(parser, spelling) || refuse(parser, spelling);
}

/*
 * Puts a new term in the place, with what was there as its first operand. Each of the functions
 * below likewise builds in a place of the tree, so that a failure leaves nothing else to free.
 */
static bool add_term(struct parser *parser, enum term_kind kind, struct expression **place)
{
	unsigned most = parser->is_numpy ? MAX_NUMPY_TERMS : MAX_TERMS;

	if (++parser->terms > most)
		return fail(parser->err, E2BIG, "an expression may have at most %u terms", most);
	*place = g_memdup2(&(struct expression){ kind, .operands = { *place } }, sizeof(**place));
	(*place)->at = parser->next - parser->start;
	return true;
}

/* Takes the operator, which comes next. */
static bool add_operator(struct parser *parser, const struct infix *infix,
			 struct expression **place)
{
	if (!add_term(parser, infix->kind, place))
		return false;
	(*place)->text = g_strdup(infix->function);
	return take(parser, infix->spelling);
}

static bool parse_choice(struct parser *parser, struct expression **place);

static bool parse_number(struct parser *parser, struct expression **place)
{
	const char *start = parser->next, *next = start;
	bool has_exponents = !is_hexadecimal(start, parser->end - start);

	while (next < parser->end && (is_name_character(*next) || *next == '.' ||
				      (has_exponents && (*next == '-' || *next == '+') &&
				       g_ascii_tolower(next[-1]) == 'e')))
		next++;

	bool is_imaginary = parser->is_numpy && g_ascii_tolower(next[-1]) == 'j';
	if (!add_term(parser, is_imaginary ? TERM_IMAGINARY : TERM_NUMBER, place))
		return false;
	parser->next = next;
	return quantity_parse(start, next - start - is_imaginary, &(*place)->number, parser->err);
}

/* A buffer's name may hold almost anything, and {NAME} stands for the one that a name gives. */
static bool parse_buffer(struct parser *parser, struct expression *call)
{
	call->is_indirect = take(parser, "{");
	skip_spaces(parser);

	const char *start = parser->next;
	while (parser->next < parser->end && !strchr(",)}", *parser->next))
		parser->next++;
	call->text = g_strchomp(g_strndup(start, parser->next - start));
	return (*call->text || refuse(parser, "a buffer")) &&
	       (!call->is_indirect || expect(parser, "}"));
}

static bool parse_call(struct parser *parser, const char *name, struct expression **place)
{
	const struct function *function = functions;

	while (strcmp(function->name, name) != 0)
		if (++function == functions + G_N_ELEMENTS(functions))
			return fail(parser->err, EINVAL,
				    "'%.80s' is not a function: expected min, max, ceil_div, size "
				    "or shape",
				    name);
	if (!add_term(parser, function->kind, place) ||
	    (function->takes_buffer && !parse_buffer(parser, *place)))
		return false;
	for (unsigned i = 0; i < function->operand_count; i++)
		if (((i || function->takes_buffer) && !expect(parser, ",")) ||
		    !parse_choice(parser, &(*place)->operands[i]))
			return false;
	while ((function->kind == TERM_MIN || function->kind == TERM_MAX) && take(parser, ","))
		if (!add_term(parser, function->kind, place) ||
		    !parse_choice(parser, &(*place)->operands[1]))
			return false;
	return expect(parser, ")");
}

/* Returns NULL if none comes next. */
static char *take_name(struct parser *parser)
{
	const char *start = parser->next;

	while (parser->next < parser->end && is_name_character(*parser->next))
		parser->next++;
	return parser->next == start ? NULL : g_strndup(start, parser->next - start);
}

static bool number_comes_next(const struct parser *parser)
{
	return parser->next < parser->end &&
	       (g_ascii_isdigit(*parser->next) || *parser->next == '.');
}

static bool parse_name(struct parser *parser, struct expression **place)
{
	g_autofree char *name = take_name(parser);

	if (!name)
		return refuse(parser, "a number or a name");
	if (take(parser, "("))
		return parse_call(parser, name, place);
	if (!add_term(parser, TERM_NAME, place))
		return false;
	(*place)->text = g_steal_pointer(&name);
	return true;
}

static bool parse_operand(struct parser *parser, struct expression **place)
{
	static const struct infix prefixes[] = { { "-", TERM_NEGATE },
						 { "!", TERM_NOT },
						 { "~", TERM_COMPLEMENT } };

	take(parser, "+");
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (take(parser, prefixes[i].spelling))
			return add_term(parser, prefixes[i].kind, place) &&
			       parse_operand(parser, &(*place)->operands[0]);
	if (take(parser, "("))
		return parse_choice(parser, place) && expect(parser, ")");
	return number_comes_next(parser) ? parse_number(parser, place) : parse_name(parser, place);
}

/* Items that commas part, up to the closing bracket. `has_comma` may be NULL. */
static bool parse_list(struct parser *parser, const char *closing,
		       bool (*parse_item)(struct parser *parser, struct expression **place),
		       struct expression **place, bool *has_comma)
{
	for (; !take(parser, closing); place = &(*place)->next) {
		if (!parse_item(parser, place))
			return false;
		if (!take(parser, ","))
			return expect(parser, closing);
		if (has_comma)
			*has_comma = true;
	}
	return true;
}

static bool parse_argument(struct parser *parser, struct expression **place)
{
	const char *start = parser->next;
	g_autofree char *keyword = take_name(parser);

	if (!keyword || comes_next(parser, "==") || !take(parser, "=")) {
		parser->next = start;
		return parse_choice(parser, place);
	}
	if (!parse_choice(parser, place))
		return false;
	(*place)->keyword = g_steal_pointer(&keyword);
	return true;
}

static bool parse_subscript(struct parser *parser, struct expression **place)
{
	if (comes_next(parser, "..."))
		return add_term(parser, TERM_ELLIPSIS, place) && take(parser, "...");
	if (!comes_next(parser, ":") && !parse_choice(parser, place))
		return false;
	if (comes_next(parser, ":") && !add_term(parser, TERM_SLICE, place))
		return false;
	for (int i = 1; i <= 2 && take(parser, ":"); i++)
		if (!comes_next(parser, ":") && !comes_next(parser, ",") &&
		    !comes_next(parser, "]") && !parse_choice(parser, &(*place)->operands[i]))
			return false;
	return true;
}

/* A name or a call. After a dot it is a method, and what is in the place is its first operand. */
static bool parse_numpy_name(struct parser *parser, struct expression **place)
{
	if (!add_term(parser, *place ? TERM_CALL : TERM_NAME, place))
		return false;
	if (!((*place)->text = take_name(parser)))
		return refuse(parser, "a number or a name");
	if (!take(parser, "("))
		return true;
	(*place)->kind = TERM_CALL;
	return parse_list(parser, ")", parse_argument, &(*place)->list, NULL);
}

static bool parse_quoted(struct parser *parser, struct expression **place)
{
	const char *start = parser->next + 1, *end = memchr(start, '`', parser->end - start);

	if (!add_term(parser, TERM_QUOTED, place))
		return false;
	parser->next = end ? end : parser->end;
	(*place)->text = g_strndup(start, parser->next - start);
	return expect(parser, "`");
}

static bool parse_brackets(struct parser *parser, struct expression **place)
{
	bool has_comma = false;

	if (!add_term(parser, TERM_TUPLE, place) || !take(parser, "(") ||
	    !parse_list(parser, ")", parse_choice, &(*place)->list, &has_comma))
		return false;
	if ((*place)->list && !has_comma) {
		AUTO(expression) brackets = *place;

		*place = g_steal_pointer(&brackets->list);
		parser->terms--;
	}
	return true;
}

static bool parse_numpy_atom(struct parser *parser, struct expression **place)
{
	if (comes_next(parser, "("))
		return parse_brackets(parser, place);
	if (comes_next(parser, "["))
		return add_term(parser, TERM_LIST, place) && take(parser, "[") &&
		       parse_list(parser, "]", parse_choice, &(*place)->list, NULL);
	if (comes_next(parser, "`"))
		return parse_quoted(parser, place);
	if (number_comes_next(parser))
		return parse_number(parser, place);
	if (take(parser, "np.") && !take(parser, "fft.") && !take(parser, "linalg."))
		take(parser, "random.");
	return parse_numpy_name(parser, place);
}

static bool parse_numpy_operand(struct parser *parser, struct expression **place)
{
	static const struct infix prefixes[] = { { "-", TERM_OPERATOR, .function = "negative" },
						 { "+", TERM_OPERATOR, .function = "positive" },
						 { "~", TERM_OPERATOR, .function = "invert" } };
	static const struct infix power = { "**", TERM_OPERATOR, .function = "power" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (comes_next(parser, prefixes[i].spelling))
			return add_operator(parser, &prefixes[i], place) &&
			       parse_numpy_operand(parser, &(*place)->operands[0]);

	bool parsed = parse_numpy_atom(parser, place);
	while (parsed && (comes_next(parser, "[") || comes_next(parser, ".")))
		parsed = take(parser, ".")
				 ? parse_numpy_name(parser, place)
				 : add_term(parser, TERM_INDEX, place) && take(parser, "[") &&
					   parse_list(parser, "]", parse_subscript, &(*place)->list,
						      NULL);
	return parsed && (!comes_next(parser, power.spelling) ||
			  (add_operator(parser, &power, place) &&
			   parse_numpy_operand(parser, &(*place)->operands[1])));
}

static const struct infix *next_infix(struct parser *parser)
{
	const struct infix *table = parser->is_numpy ? numpy_infixes : infixes;
	size_t count = parser->is_numpy ? G_N_ELEMENTS(numpy_infixes) : G_N_ELEMENTS(infixes);

	skip_spaces(parser);
	for (size_t i = 0; parser->next < parser->end && i < count; i++)
		if (*parser->next == *table[i].spelling && comes_next(parser, table[i].spelling))
			return &table[i];
	return NULL;
}

/* Takes the operators that bind more tightly than `precedence`. */
static bool parse_infixes(struct parser *parser, unsigned precedence, struct expression **place)
{
	unsigned comparisons = 0;

	if (!(parser->is_numpy ? parse_numpy_operand : parse_operand)(parser, place))
		return false;
	for (const struct infix *infix;
	     (infix = next_infix(parser)) && infix->precedence > precedence;) {
		if (parser->is_numpy && infix->precedence == NUMPY_COMPARISON && comparisons++)
			return refuse(parser, "brackets, as in (a < b) & (b < c),");
		if (!add_operator(parser, infix, place) ||
		    !parse_infixes(parser, infix->precedence, &(*place)->operands[1]))
			return false;
	}
	return true;
}

static bool parse_choice(struct parser *parser, struct expression **place)
{
	if (!expression_may_nest(++parser->depth, parser->err))
		return false;

	bool parsed = parse_infixes(parser, 0, place) &&
		      (parser->is_numpy || !take(parser, "?") ||
		       (add_term(parser, TERM_CHOICE, place) &&
			parse_choice(parser, &(*place)->operands[1]) && expect(parser, ":") &&
			parse_choice(parser, &(*place)->operands[2])));
	parser->depth--;
	return parsed;
}

static struct expression *parse(const char *text, size_t length, bool is_numpy, struct error *err)
{
	struct parser parser = { text, text + length, .err = err, text, is_numpy };
	AUTO(expression) expression = NULL;

	if (!parse_choice(&parser, &expression))
		return NULL;
	skip_spaces(&parser);
	return parser.next == parser.end || refuse(&parser, "an operator")
		       ? g_steal_pointer(&expression)
		       : NULL;
}

struct expression *expression_parse(const char *text, size_t length, struct error *err)
{
	return parse(text, length, false, err);
}

struct expression *expression_parse_numpy(const char *text, size_t length, struct error *err)
{
	return parse(text, length, true, err);
}
