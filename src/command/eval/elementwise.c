/* The functions that work on each element by itself, and casts. */
#include "command/eval/formula.h"

#include <inttypes.h>
#include <string.h>

/* The type that the operands are given, and that of the result. */
enum typing {
	COMMON,	     /* their common type */
	NUMERIC,     /* the same, but bools count as i8 */
	AS_FLOAT,    /* the smallest float that holds them */
	QUOTIENT,    /* their common type if that is a float, and otherwise f64 */
	PREDICATE,   /* their common type; the result is a bool */
	COMPARISON,  /* the same, and integers are compared exactly whatever their types */
	LOGICAL,     /* bool */
	PART,	     /* their common type; a complex number gives the type of its parts */
	FLOAT_PART,  /* the same, after AS_FLOAT */
	CONDITIONAL, /* bool for the first, and the others' common type */
};

struct elementwise {
	const char *name;
	unsigned arity;
	enum typing typing;
	/* See code_append(). Each is NULL if it takes none such. */
	const char *floats, *integers, *bools, *complexes;
};

#define ALL(code) code, code, code
#define NUMBERS(code) code, code
#define MATH(name, function)                                                                       \
	{                                                                                          \
		name, 1, AS_FLOAT, function "($0)"                                                 \
	}
#define COMPLEX_MATH(name)                                                                         \
	{                                                                                          \
		name, 1, AS_FLOAT, name "($0)", .complexes = name "_$T($0)"                        \
	}
/* Integers wrap around, which C promises only of unsigned ones. */
#define WRAPPING(operator) "$0 " operator" $1", "($U)$0 " operator" ($U)$1"

static const struct elementwise functions[] = {
	{ "add", 2, COMMON, WRAPPING("+"), "$0 | $1", "$0 + $1" },
	{ "subtract", 2, COMMON, WRAPPING("-"), NULL, "$0 - $1" },
	{ "multiply", 2, COMMON, WRAPPING("*"), "$0 & $1", "multiply_$T($0, $1)" },
	{ "divide", 2, QUOTIENT, "$0 / $1", .complexes = "divide_$T($0, $1)" },
	{ "floor_divide", 2, NUMERIC, NUMBERS("floor_divide_$W($0, $1)") },
	{ "remainder", 2, NUMERIC, NUMBERS("remainder_$W($0, $1)") },
	{ "mod", 2, NUMERIC, NUMBERS("remainder_$W($0, $1)") },
	{ "fmod", 2, NUMERIC, "fmod($0, $1)", "fmod_$W($0, $1)" },
	{ "power", 2, NUMERIC, "pow($0, $1)", "power_$W($0, $1)", NULL, "power_$T($0, $1)" },
	{ "negative", 1, COMMON, "-$0", "0 - ($U)$0", NULL, "-$0" },
	{ "positive", 1, COMMON, NUMBERS("$0"), NULL, "$0" },
	{ "square", 1, NUMERIC, "$0 * $0", "($U)$0 * ($U)$0", NULL, "multiply_$T($0, $0)" },
	{ "abs", 1, PART, "fabs($0)", "$0 < 1 ? 0 - ($U)$0 : ($U)$0", "$0", "hypot($0.x, $0.y)" },
	{ "real", 1, PART, ALL("$0"), "$0.x" },
	{ "imag", 1, PART, ALL("0"), "$0.y" },
	{ "angle", 1, FLOAT_PART, "atan2(($T)0, $0)", .complexes = "atan2($0.y, $0.x)" },
	{ "conj", 1, NUMERIC, NUMBERS("$0"), NULL, "conj_$T($0)" },
	{ "sign", 1, COMMON, NUMBERS("$0 > 0 ? 1 : $0 == 0 ? 0 : $0 != $0 ? $0 : -1") },
	{ "minimum", 2, COMMON, ALL("$0 < $1 || $0 != $0 ? $0 : $1") },
	{ "maximum", 2, COMMON, ALL("$0 > $1 || $0 != $0 ? $0 : $1") },
	{ "fmin", 2, COMMON, ALL("$0 < $1 || $1 != $1 ? $0 : $1") },
	{ "fmax", 2, COMMON, ALL("$0 > $1 || $1 != $1 ? $0 : $1") },
	{ "where", 3, CONDITIONAL, ALL("$0 ? $1 : $2"), "$0 ? $1 : $2" },
	{ "less", 2, COMPARISON, ALL("$0 < $1") },
	{ "less_equal", 2, COMPARISON, ALL("$0 <= $1") },
	{ "greater", 2, COMPARISON, ALL("$0 > $1") },
	{ "greater_equal", 2, COMPARISON, ALL("$0 >= $1") },
	{ "equal", 2, COMPARISON, ALL("$0 == $1"), "$0.x == $1.x && $0.y == $1.y" },
	{ "not_equal", 2, COMPARISON, ALL("$0 != $1"), "$0.x != $1.x || $0.y != $1.y" },
	{ "isnan", 1, PREDICATE, "$0 != $0", "0", "0", "$0.x != $0.x || $0.y != $0.y" },
	{ "isinf", 1, PREDICATE, "fabs($0) == F32_INFINITY", "0", "0",
	  "fmax(fabs($0.x), fabs($0.y)) == F32_INFINITY" },
	{ "isfinite", 1, PREDICATE, "fabs($0) < F32_INFINITY", "1", "1",
	  "fabs($0.x) < F32_INFINITY && fabs($0.y) < F32_INFINITY" },
	{ "logical_and", 2, LOGICAL, .bools = "$0 & $1" },
	{ "logical_or", 2, LOGICAL, .bools = "$0 | $1" },
	{ "logical_xor", 2, LOGICAL, .bools = "$0 ^ $1" },
	{ "logical_not", 1, LOGICAL, .bools = "!$0" },
	{ "bitwise_and", 2, COMMON, NULL, "$0 & $1", "$0 & $1" },
	{ "bitwise_or", 2, COMMON, NULL, "$0 | $1", "$0 | $1" },
	{ "bitwise_xor", 2, COMMON, NULL, "$0 ^ $1", "$0 ^ $1" },
	{ "invert", 1, COMMON, NULL, "~$0", "!$0" },
	{ "left_shift", 2, NUMERIC, NULL, "($U)$1 < 8 * sizeof($T) ? ($U)$0 << $1 : 0" },
	{ "right_shift", 2, NUMERIC, NULL,
	  "($U)$1 < 8 * sizeof($T) ? $0 >> $1 : $0 >> (8 * sizeof($T) - 1) >> 1" },
	{ "floor", 1, COMMON, "floor($0)", "$0", "$0" },
	{ "ceil", 1, COMMON, "ceil($0)", "$0", "$0" },
	{ "trunc", 1, COMMON, "trunc($0)", "$0", "$0" },
	{ "round", 1, COMMON, "rint($0)", "$0" },
	{ "arctan2", 2, AS_FLOAT, "atan2($0, $1)" },
	{ "hypot", 2, AS_FLOAT, "hypot($0, $1)" },
	{ "copysign", 2, AS_FLOAT, "copysign($0, $1)" },
	MATH("rint", "rint"),
	COMPLEX_MATH("sqrt"),
	MATH("cbrt", "cbrt"),
	COMPLEX_MATH("exp"),
	MATH("exp2", "exp2"),
	MATH("expm1", "expm1"),
	COMPLEX_MATH("log"),
	MATH("log2", "log2"),
	MATH("log10", "log10"),
	MATH("log1p", "log1p"),
	MATH("sin", "sin"),
	MATH("cos", "cos"),
	MATH("tan", "tan"),
	MATH("arcsin", "asin"),
	MATH("arccos", "acos"),
	MATH("arctan", "atan"),
	MATH("sinh", "sinh"),
	MATH("cosh", "cosh"),
	MATH("tanh", "tanh"),
	MATH("arcsinh", "asinh"),
	MATH("arccosh", "acosh"),
	MATH("arctanh", "atanh"),
	MATH("erf", "erf"),
};

const struct elementwise *elementwise_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (!strcmp(functions[i].name, name))
			return &functions[i];
	return NULL;
}

unsigned elementwise_arity(const struct elementwise *function)
{
	return function->arity;
}

const char *elementwise_code(const struct elementwise *function, enum scalar_type type)
{
	return type == SCALAR_BOOL	 ? function->bools
	       : scalar_is_integer(type) ? function->integers
	       : type_is_complex(type)	 ? function->complexes
					 : function->floats;
}

const struct formula *formula_of_code(struct evaluation *evaluation, const char *code,
				      enum scalar_type type, const struct formula *const *operands)
{
	struct formula *formula = formula_copy(
		evaluation,
		&(struct formula){
			FORMULA_CODE, { type, SHAPE_SCALAR }, .code = code, .operations = 1 });

	for (unsigned i = 0; i < MAX_OPERANDS && operands[i]; i++) {
		formula->operands[i] = operands[i];
		formula->operations += operands[i]->operations;
		if (!shapes_broadcast(&formula->type.shape, &operands[i]->type.shape,
				      evaluation->err))
			return NULL;
	}
	return formula;
}

/* Gives a weak number the type, or the nearest to it that a kernel can take as an argument. */
static const struct formula *strengthen(struct evaluation *evaluation, const struct formula *weak,
					enum scalar_type type)
{
	struct formula *number = formula_copy(evaluation, weak);
	bool is_whole = weak->number.kind == QUANTITY_WHOLE;

	number->is_weak = false;
	if (type_is_complex(weak->type.scalar) && !type_is_complex(type))
		return number;
	if (!scalar_is_integer(type)) {
		number->type.scalar = type_for_computing(type);
		number->number = (struct quantity){ QUANTITY_REAL,
						    .real = is_whole ? (double)weak->number.whole
								     : weak->number.real };
	} else if (is_whole && type_holds(type, weak->number.whole)) {
		number->type.scalar = type;
	} else if (is_whole && type != SCALAR_BOOL) {
		return refuse_formula(evaluation, "%" PRId64 " does not fit %s", weak->number.whole,
				      scalar_name(type));
	}
	return number;
}

const struct formula *formula_cast(struct evaluation *evaluation, const struct formula *formula,
				   enum scalar_type type)
{
	if (formula && formula->is_weak)
		formula = strengthen(evaluation, formula, type);
	if (!formula || formula->type.scalar == type)
		return formula;

	enum scalar_type from = formula->type.scalar;
	const char *code = "$0";
	if (type == SCALAR_BOOL)
		code = type_is_complex(from) ? "$0.x != 0 || $0.y != 0" : "$0 != 0";
	else if (type == SCALAR_C64)
		code = type_is_complex(from) ? "complex_f32($0.x, $0.y)" : "complex_f32($0, 0)";
	else if (type == SCALAR_C128)
		code = type_is_complex(from) ? "complex_f64($0.x, $0.y)" : "complex_f64($0, 0)";
	else if (type_is_complex(from))
		return refuse_formula(evaluation,
				      "%s has no imaginary part: take real() or abs() first",
				      scalar_name(type));
	else if (scalar_is_integer(type) && !scalar_is_integer(from))
		code = "truncate_$T($0)";
	else if (type_is_small_float(type) && from == SCALAR_F64)
		code = "round_to_odd($0)";
	return formula_of_code(evaluation, code, type, (const struct formula *[]){ formula, NULL });
}

/* A weak number counts only if it is of a higher kind than the rest: bool, integer, float or
 * complex. */
static enum scalar_type common_type(const struct formula *const *operands, unsigned count,
				    bool as_float)
{
	enum scalar_type strong = SCALAR_BOOL, weak = SCALAR_BOOL, floating = SCALAR_BOOL;

	for (unsigned i = 0; i < count; i++) {
		enum scalar_type type = operands[i]->type.scalar;

		if (operands[i]->is_weak) {
			weak = types_promote(weak, type);
		} else {
			strong = types_promote(strong, type);
			floating = types_promote(floating, type_as_float(type));
		}
	}
	if (type_is_complex(weak))
		return type_as_complex(strong);
	if (scalar_is_integer(strong) &&
	    (weak == SCALAR_F64 || (weak == SCALAR_I64 && strong == SCALAR_BOOL)))
		return as_float ? SCALAR_F64 : weak;
	return as_float ? floating : strong;
}

static enum scalar_type operand_type(const struct elementwise *function,
				     const struct formula *const *operands, unsigned arity)
{
	unsigned skipped = function->typing == CONDITIONAL && arity;
	enum scalar_type type =
		common_type(operands + skipped, arity - skipped,
			    function->typing == AS_FLOAT || function->typing == FLOAT_PART);

	if (function->typing == NUMERIC && type == SCALAR_BOOL)
		return SCALAR_I8;
	if (function->typing == QUOTIENT && scalar_is_integer(type))
		return SCALAR_F64;
	return function->typing == LOGICAL ? SCALAR_BOOL : type;
}

/* Leaves two integers that compare as these do, and that one type of integer holds. */
static bool make_comparable(struct evaluation *evaluation, const struct formula **operands)
{
	for (int i = 0; i < 2; i++)
		if (operands[i]->is_weak &&
		    !type_holds(operands[!i]->type.scalar, operands[i]->number.whole))
			operands[i] = formula_cast(evaluation, operands[i], SCALAR_I64);
	if (scalar_is_integer(common_type(operands, 2, false)))
		return true;

	bool is_second = operands[1]->type.scalar == SCALAR_U64;
	operands[!is_second] = formula_of_code(
		evaluation, is_second ? "order_mixed($0, $1)" : "order_mixed($1, $0)", SCALAR_I64,
		operands);
	operands[is_second] = formula_of_whole(evaluation, 0);
	return operands[!is_second] != NULL;
}

const struct formula *formula_apply(struct evaluation *evaluation, const char *name,
				    const struct formula *a, const struct formula *b,
				    const struct formula *c)
{
	const struct elementwise *function = elementwise_find(name);
	const struct formula *operands[] = { a, b, c };
	unsigned arity = MIN(function->arity, MAX_OPERANDS);
	enum typing typing = function->typing;
	bool are_integers = true;

	for (unsigned i = 0; i < arity; i++) {
		if (!operands[i])
			return NULL;
		are_integers &= scalar_is_integer(operands[i]->type.scalar);
	}
	if (typing == COMPARISON && arity == 2 && are_integers &&
	    !make_comparable(evaluation, operands))
		return NULL;

	enum scalar_type type = operand_type(function, operands, arity);
	const char *code = elementwise_code(function, type);
	if (!code)
		return refuse_formula(evaluation, "%s takes no %s", name, scalar_name(type));
	for (unsigned i = 0; i < arity; i++)
		if (!(operands[i] = formula_cast(evaluation, operands[i],
						 !i && typing == CONDITIONAL ? SCALAR_BOOL : type)))
			return NULL;
	if (typing == PART || typing == FLOAT_PART)
		type = scalar_part(type);
	return formula_of_code(evaluation, code,
			       typing == PREDICATE || typing == COMPARISON ? SCALAR_BOOL : type,
			       operands);
}
