/* Expressions in C's notation or NumPy's: their text as a tree, and its value. Thread-safe. */
#pragma once

#include "base/auto.h"
#include "model/shape.h"

/* What an expression or a name stands for. */
struct quantity {
	enum { QUANTITY_WHOLE, QUANTITY_REAL, QUANTITY_TEXT } kind;
	union {
		int64_t whole;
		double real;
		const char *text; /* borrowed; it is read as a number where one is needed */
	};
};

/* Of a number. */
static inline double quantity_as_real(struct quantity number)
{
	return number.kind == QUANTITY_REAL ? number.real : (double)number.whole;
}

enum term_kind {
	TERM_NUMBER,
	TERM_NAME,
	TERM_SIZE,  /* of the buffer `text` */
	TERM_SHAPE, /* of the buffer `text`; the operand is the axis */
	TERM_NEGATE,
	TERM_NOT,
	TERM_COMPLEMENT,
	TERM_CHOICE,
	TERM_OR,
	TERM_AND,
	TERM_BIT_OR,
	TERM_BIT_XOR,
	TERM_BIT_AND,
	TERM_EQUAL,
	TERM_UNEQUAL,
	TERM_LESS,
	TERM_AT_MOST,
	TERM_GREATER,
	TERM_AT_LEAST,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_REMAINDER,
	TERM_MIN,
	TERM_MAX,
	TERM_CEIL_DIV,

	/* Only NumPy's notation has these, and besides them it has only numbers and names. */
	TERM_CALL,	/* of the function `text`, on its operands and then on its `list` */
	TERM_OPERATOR,	/* the same, written as an operator */
	TERM_IMAGINARY, /* the number, times the root of -1 */
	TERM_QUOTED,	/* a name in backticks */
	TERM_TUPLE,
	TERM_LIST,
	TERM_INDEX, /* the operand, with the `list` in square brackets */
	TERM_SLICE, /* any of its three operands may be missing */
	TERM_ELLIPSIS,
};

/* A node of the tree, which owns those below it. */
struct expression {
	enum term_kind kind;
	struct quantity number;
	char *text; /* a name; or a buffer's, which is a parameter's if `is_indirect` */
	bool is_indirect;
	struct expression *operands[3];

	struct expression *list, *next;	   /* the first item of its list, and the item after it */
	char *keyword;			   /* of an item KEYWORD=VALUE */
	unsigned at;			   /* where it is in the text */
	const struct expression *original; /* of a copy, which owns nothing */
};

/* An expression has at most so many terms, which bounds the depth of every recursion. */
#define MAX_TERMS 128
/* A stencil's slices need more. Whoever walks such a tree must mind its depth. */
#define MAX_NUMPY_TERMS 1024

/* Fails if a term is too deep for a recursion. The outermost is at depth 1. */
bool expression_may_nest(unsigned depth, struct error *err);

struct expression *expression_parse(const char *text, size_t length, struct error *err);
/* In NumPy's notation. Such a tree is not for expression_evaluate(). */
struct expression *expression_parse_numpy(const char *text, size_t length, struct error *err);
void expression_destroy(struct expression *expression);
DEFINE_AUTO(expression, expression_destroy)

/* Reads a number as an expression has it, or with a sign before it. */
bool quantity_parse(const char *text, size_t length, struct quantity *number, struct error *err);

/* Whether the text could be a name in an expression. */
bool expression_is_name(const char *text, size_t length);

/* Adds copies of the names that occur in it to a set of strings. */
void expression_add_names(const struct expression *expression, GHashTable *names);

/* Gives names their meaning. Without a function there are no such names. */
struct expression_scope {
	/* Returns false if it does not know the name. */
	bool (*find_name)(void *data, const char *name, struct quantity *value);
	/* size() is the shape's `count`. */
	bool (*find_shape)(void *data, const char *buffer, struct shape *shape, struct error *err);
	void *data;
};

/*
 * Whole numbers have 64 bits and a sign, and others are doubles. Fails with EINVAL on overflow,
 * division by zero and an unknown name. Text comes out only of a name, alone or chosen by `?:`.
 */
bool expression_evaluate(const struct expression *expression, const struct expression_scope *scope,
			 struct quantity *value, struct error *err);

/* Evaluates it as C's `if` would. */
bool expression_test(const struct expression *expression, const struct expression_scope *scope,
		     bool *is_true, struct error *err);
