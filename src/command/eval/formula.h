/*
 * A formula gives each element of an array from its index, and is stored only when it has to be.
 * Formulas do not change, and belong to their evaluation. A function that returns one returns NULL
 * with the evaluation's error set, and does so too if it is given NULL.
 */
#pragma once

#include "command/eval/evaluation.h"

#define MAX_OPERANDS 3
#define MAX_CALL_ARGUMENTS 5

struct formula {
	enum {
		FORMULA_NUMBER,
		FORMULA_PLACE,	 /* the offset, and each index times its stride */
		FORMULA_ELEMENT, /* what `array` has at that place */
		FORMULA_CODE,	 /* on its operands, which are broadcast; see code_append() */
	} kind;
	struct array_type type;
	bool is_weak; /* a number of Python's, which takes the type of what it meets */
	struct quantity number;
	double imaginary; /* of a complex number, whose real part is `number` */
	struct stored *array;
	int64_t offset, strides[MAX_RANK];
	const char *code;
	const struct formula *operands[MAX_OPERANDS];
};

/* The arguments are in the order of the function's parameters. One that is left out is NULL. */
struct call_site {
	struct evaluation *evaluation;
	const char *name;
	const struct expression *arguments[MAX_CALL_ARGUMENTS];
};

#define refuse_formula(evaluation, ...) (error_set((evaluation)->err, EINVAL, __VA_ARGS__), NULL)

/* evaluation.c */
const struct formula *formula_of(struct evaluation *evaluation, const struct expression *term);
struct formula *formula_copy(struct evaluation *evaluation, const struct formula *formula);
const struct formula *formula_of_number(struct evaluation *evaluation, struct quantity number);
const struct formula *formula_of_whole(struct evaluation *evaluation, int64_t whole);
const struct formula *formula_of_complex(struct evaluation *evaluation, double real,
					 double imaginary);
/* Counts through the shape, and with `array` reads that. */
struct formula *formula_of_places(struct evaluation *evaluation, const struct shape *shape,
				  struct stored *array);
struct stored *evaluation_add_array(struct evaluation *evaluation, enum scalar_type scalar,
				    const struct shape *shape);
/* Returns an array that holds the formula, which may be one that is there already. */
struct stored *formula_store(struct evaluation *evaluation, const struct formula *formula);
/* Whether it reads all of one array, in the order in which that lies. */
bool formula_is_whole_array(const struct formula *formula);
/* Fails if the type is made of doubles, and the device has none. */
bool device_takes(struct evaluation *evaluation, enum scalar_type type);
/* Gives the value of an i64. It fails the first time; see `is_question`. */
bool formula_ask(struct evaluation *evaluation, const struct formula *formula, int64_t *answer);

/* calls.c. A term that is NULL or None leaves the result as it is. */
const struct formula *formula_of_call(struct evaluation *evaluation, const struct expression *term);
bool term_is_none(const struct expression *term);
bool term_to_whole(struct evaluation *evaluation, const struct expression *term, int64_t *whole);
bool term_to_type(struct evaluation *evaluation, const struct expression *term,
		  enum scalar_type *type);
bool term_to_shape(struct evaluation *evaluation, const struct expression *term,
		   struct shape *shape);
bool term_to_axis(struct evaluation *evaluation, const struct expression *term, unsigned rank,
		  unsigned *axis);
/* One axis or a tuple of them, with a bit for each. */
bool term_to_axes(struct evaluation *evaluation, const struct expression *term, unsigned rank,
		  uint64_t *axes);
/* A tuple's first item, or any other term itself; and the item after one. */
const struct expression *term_first_item(const struct expression *term);
const struct expression *term_next_item(const struct expression *term,
					const struct expression *item);

/* types.c */
bool type_from_name(const char *name, enum scalar_type *type);
bool type_is_small_float(enum scalar_type type);
bool type_is_complex(enum scalar_type type);
bool type_is_unsigned(enum scalar_type type);
enum scalar_type type_for_computing(enum scalar_type type);
enum scalar_type type_for_storing(enum scalar_type type);
/* The smallest float that holds its values, or else f64. */
enum scalar_type type_as_float(enum scalar_type type);
/* What an array becomes when it meets a plain complex number. */
enum scalar_type type_as_complex(enum scalar_type type);
enum scalar_type types_promote(enum scalar_type a, enum scalar_type b);
bool type_holds(enum scalar_type type, int64_t whole);

/* elementwise.c */
struct elementwise;
const struct elementwise *elementwise_find(const char *name);
unsigned elementwise_arity(const struct elementwise *function);
const char *elementwise_code(const struct elementwise *function, enum scalar_type type);
const struct formula *formula_apply(struct evaluation *evaluation, const char *name,
				    const struct formula *a, const struct formula *b,
				    const struct formula *c);
const struct formula *formula_cast(struct evaluation *evaluation, const struct formula *formula,
				   enum scalar_type type);
/* The list ends at MAX_OPERANDS or at a NULL, and has no weak number. */
const struct formula *formula_of_code(struct evaluation *evaluation, const char *code,
				      enum scalar_type type, const struct formula *const *operands);

/* folding.c: what Python makes of an operator on its own numbers. `b` may be NULL. */
bool operator_folds(const char *name);
const struct formula *formula_fold(struct evaluation *evaluation, const char *name,
				   const struct formula *a, const struct formula *b);

/* views.c */
/* The last axis is at distance 1. An axis that the shape lacks has size 1. */
uint64_t size_from_end(const struct shape *shape, unsigned distance);
bool shapes_broadcast(struct shape *shape, const struct shape *other, struct error *err);
/* Of a place or an element, along an axis of a shape of that rank to which it is broadcast. */
int64_t formula_stride(const struct formula *formula, unsigned rank, unsigned axis);
bool formula_is_contiguous(const struct formula *formula);
const struct formula *formula_broadcast(struct evaluation *evaluation,
					const struct formula *formula, const struct shape *shape);
/* `axes` has a bit for each. formula_move_back() undoes this. */
const struct formula *formula_move_last(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes);
const struct formula *formula_move_back(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes);
/* Keeps so many along the last axis. */
const struct formula *formula_shorten(struct evaluation *evaluation, const struct formula *formula,
				      uint64_t length);
/* Adds an axis of size 1 before `axis`. */
const struct formula *formula_add_axis(struct evaluation *evaluation, const struct formula *formula,
				       unsigned axis);
const struct formula *formula_reshape(struct evaluation *evaluation, const struct formula *formula,
				      const struct shape *shape);
bool refuse_shapes(const char *verb, const struct shape *a, const struct shape *b,
		   struct error *err);
const struct formula *formula_subscript(struct evaluation *evaluation,
					const struct formula *formula,
					const struct expression *items);

/* reductions.c */
const struct formula *formula_reduce(struct evaluation *evaluation, const char *name,
				     const struct formula *formula, uint64_t axes, bool keeps_axes);
enum scalar_type type_of_sum(enum scalar_type type);

/* The functions that are not element-wise; calls.c lists their parameters. */
typedef const struct formula *array_function(const struct call_site *call);
array_function call_transpose, call_reshape, call_ravel; /* views.c */
array_function call_reduction;				 /* reductions.c */
array_function call_cumsum, call_bincount;		 /* counting.c */
array_function call_sort;				 /* sorting.c */
array_function call_matmul;				 /* products.c */
array_function call_fft;				 /* transforms.c */
/* generators.c */
array_function call_arange, call_full, call_constant, call_random_floats, call_integers;
