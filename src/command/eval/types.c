/* NumPy's rules for types. */
#include "command/eval/formula.h"

#include <string.h>

bool type_from_name(const char *name, enum scalar_type *type)
{
	static const char *const numpy_names[] = {
		"int8",		 "uint8",	"int16",   "uint16",	"int32",      "uint32",
		"int64",	 "uint64",	"float16", "bfloat16",	"float32",    "float64",
		"float8_e4m3fn", "float8_e5m2", "bool_",   "complex64", "complex128",
	};
	static const char *const python_names[G_N_ELEMENTS(numpy_names)] = {
		[SCALAR_I64] = "int", [SCALAR_F64] = "float", [SCALAR_C128] = "complex"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(numpy_names); i++) {
		if (!strcmp(name, numpy_names[i]) || !strcmp(name, scalar_name(i)) ||
		    !g_strcmp0(name, python_names[i])) {
			*type = i;
			return true;
		}
	}
	return false;
}

bool type_is_small_float(enum scalar_type type)
{
	return !scalar_is_integer(type) && scalar_size(type) < sizeof(float);
}

bool type_is_complex(enum scalar_type type)
{
	return scalar_parts(type) > 1;
}

bool type_is_unsigned(enum scalar_type type)
{
	return !scalar_layouts[type].is_signed;
}

enum scalar_type type_for_computing(enum scalar_type type)
{
	return type_is_small_float(type) ? SCALAR_F32 : type == SCALAR_BOOL ? SCALAR_U8 : type;
}

enum scalar_type type_for_storing(enum scalar_type type)
{
	if (type_is_small_float(type))
		return scalar_size(type) == 1 ? SCALAR_U8 : SCALAR_U16;
	return type_for_computing(type);
}

static enum scalar_type float_wider_than(enum scalar_type type)
{
	return scalar_size(type) == 1	? SCALAR_F16
	       : scalar_size(type) == 2 ? SCALAR_F32
					: SCALAR_F64;
}

enum scalar_type type_as_float(enum scalar_type type)
{
	return scalar_is_integer(type) ? float_wider_than(type) : type;
}

enum scalar_type type_as_complex(enum scalar_type type)
{
	return scalar_is_integer(type) || scalar_part(type) == SCALAR_F64 ? SCALAR_C128
									  : SCALAR_C64;
}

static enum scalar_type promote_integers(enum scalar_type a, enum scalar_type b)
{
	enum scalar_type with_sign = type_is_unsigned(a) ? b : a, other = with_sign == a ? b : a;

	if (type_is_unsigned(a) == type_is_unsigned(b))
		return scalar_size(a) > scalar_size(b) ? a : b;
	if (scalar_size(with_sign) > scalar_size(other))
		return with_sign;
	/* The next wider signed type follows each unsigned one. */
	return other == SCALAR_U64 ? SCALAR_F64 : other + 1;
}

enum scalar_type types_promote(enum scalar_type a, enum scalar_type b)
{
	if (a == b || a == SCALAR_BOOL || b == SCALAR_BOOL)
		return a == SCALAR_BOOL ? b : a;
	if (type_is_complex(a) || type_is_complex(b))
		return type_as_complex(types_promote(scalar_part(a), scalar_part(b)));
	if (scalar_is_integer(a) && scalar_is_integer(b))
		return promote_integers(a, b);
	if (scalar_is_integer(a))
		return types_promote(b, a);
	if (scalar_is_integer(b))
		return scalar_size(a) > scalar_size(b) ? a : types_promote(a, type_as_float(b));
	if (scalar_size(a) == scalar_size(b))
		return float_wider_than(a);
	return scalar_size(a) > scalar_size(b) ? a : b;
}

bool type_holds(enum scalar_type type, int64_t whole)
{
	if (whole < 0)
		return !type_is_unsigned(type) && (uint64_t)~whole <= scalar_largest(type);
	return (uint64_t)whole <= scalar_largest(type);
}
