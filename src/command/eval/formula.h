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
		FORMULA_GATHER,	 /* what `array` has at the place that its operand gives */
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
	unsigned operations; /* in it and below it */
	uint64_t limit;	     /* unless it is 0, all its numbers are from 0 up and below this */
};

/* The arguments are in the order of the function's parameters. One that is left out is NULL. */
struct call_site {
	struct evaluation *evaluation;
	const char *name;
	const struct expression *arguments[MAX_CALL_ARGUMENTS];
	unsigned at; /* where it is in the text */
};

typedef const struct formula *array_function(const struct call_site *call);

struct known_function {
	const char *name;
	unsigned required;
	const char *parameters[MAX_CALL_ARGUMENTS];
	array_function *call;
};

#define refuse_formula(evaluation, ...) (error_set((evaluation)->err, EINVAL, __VA_ARGS__), NULL)

/* evaluation.c */
const struct formula *formula_of(struct evaluation *evaluation, const struct expression *term);
struct formula *formula_copy(struct evaluation *evaluation, const struct formula *formula);
const struct formula *formula_of_number(struct evaluation *evaluation, struct quantity number);
const struct formula *formula_of_whole(struct evaluation *evaluation, int64_t whole);
/* The same, but not weak. */
const struct formula *formula_of_i64(struct evaluation *evaluation, int64_t whole);
const struct formula *formula_of_complex(struct evaluation *evaluation, double real,
					 double imaginary);
/* Counts through the shape, and with `array` reads that. */
struct formula *formula_of_places(struct evaluation *evaluation, const struct shape *shape,
				  struct stored *array);
struct stored *evaluation_add_array(struct evaluation *evaluation, enum scalar_type scalar,
				    const struct shape *shape);
/* Fails if the type is made of doubles, and the device has none. */
bool device_takes(struct evaluation *evaluation, enum scalar_type type);
/* Gives the value of an i64. It fails the first time; see `is_question`. */
bool formula_ask(struct evaluation *evaluation, const struct formula *formula, int64_t *answer);
/* The same for a reduction of the whole formula, which is not run again once it is known. */
bool formula_ask_total(struct evaluation *evaluation, const char *reduction,
		       const struct formula *formula, int64_t *answer);
/* The numbers are i64. One below `lowest` counts as INT64_MAX. */
bool formula_ask_largest(struct evaluation *evaluation, const struct formula *numbers,
			 int64_t lowest, int64_t *largest);

/* storing.c */
struct stored *formula_store_anew(struct evaluation *evaluation, const struct formula *formula);
/* Returns an array that holds the formula, which may be one that is there already. */
struct stored *formula_store(struct evaluation *evaluation, const struct formula *formula);
/* Whether it reads all of one array, in the order in which that lies. */
bool formula_is_whole_array(const struct formula *formula);

/* calls.c */
const struct formula *formula_of_call(struct evaluation *evaluation, const struct expression *term);
/* Returns the first argument, with a bit for each axis that argument `index` names, or for all. */
const struct formula *call_read_axes(const struct call_site *call, unsigned index, uint64_t *axes);

/* definitions.c */
const struct known_function *definition_find(const char *name);

/* terms.c. A term that is NULL or None leaves the result as it is. */
bool term_is_none(const struct expression *term);
bool term_is_sequence(const struct expression *term);
/* Returns x if the term is x.NAME or NAME(x), and otherwise NULL. */
const struct expression *term_owner(const struct expression *term, const char *name);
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
/* A sequence's first item, or any other term itself; and the item after one. */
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
/* Whether some array is read in its order by a step along the axes from `start` up to `end`. */
bool formula_reads_along(const struct formula *formula, unsigned rank, unsigned start,
			 unsigned end);
const struct formula *formula_broadcast(struct evaluation *evaluation,
					const struct formula *formula, const struct shape *shape);
/* `order` has the old number of each new axis. */
const struct formula *formula_permute(struct evaluation *evaluation, const struct formula *formula,
				      const unsigned *order);
/* `axes` has a bit for each. formula_move_back() undoes this. */
const struct formula *formula_move_last(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes);
const struct formula *formula_move_back(struct evaluation *evaluation,
					const struct formula *formula, uint64_t axes);
struct slice {
	int64_t start;
	uint64_t count;
	int64_t step;
};
const struct formula *formula_slice(struct evaluation *evaluation, const struct formula *formula,
				    unsigned axis, struct slice slice);
/* Keeps so many along the last axis. */
const struct formula *formula_shorten(struct evaluation *evaluation, const struct formula *formula,
				      uint64_t length);
/* Adds so many axes of size 1 before `axis`. */
const struct formula *formula_add_axes(struct evaluation *evaluation, const struct formula *formula,
				       unsigned axis, unsigned count);
const struct formula *formula_ravel(struct evaluation *evaluation, const struct formula *formula);
const struct formula *formula_reshape(struct evaluation *evaluation, const struct formula *formula,
				      const struct shape *shape);
bool refuse_shapes(const char *verb, const struct shape *a, const struct shape *b,
		   struct error *err);

/* axes.c: the product of the sizes along the axes that have a bit. */
int64_t count_along(const struct shape *shape, uint64_t axes);

/* subscripts.c */
const struct formula *formula_of_subscript(struct evaluation *evaluation,
					   const struct expression *term);

/* gathering.c */
/* Notes that all its numbers are from 0 up and below the limit, which spares them a check. */
const struct formula *formula_below(struct evaluation *evaluation, const struct formula *formula,
				    uint64_t limit);
bool formula_is_below(const struct formula *formula, uint64_t limit);
/* Returns it as i64, if all its numbers are indices along that axis. It may have to ask. */
const struct formula *formula_as_indices(struct evaluation *evaluation,
					 const struct formula *formula, const struct shape *shape,
					 unsigned axis);
bool refuse_index(unsigned axis, int64_t size, int64_t index, struct error *err);
/* The indices are i64, for `count` axes from `first` on. Their common shape replaces those axes. */
const struct formula *formula_gather(struct evaluation *evaluation, const struct formula *formula,
				     unsigned first, const struct formula *const *indices,
				     unsigned count);

/* masks.c: the places of all that are not 0, as if it had one dimension. */
const struct formula *formula_find_true(struct evaluation *evaluation,
					const struct formula *formula);

/* reductions.c */
const struct formula *formula_reduce(struct evaluation *evaluation, const char *name,
				     const struct formula *formula, uint64_t axes, bool keeps_axes);
enum scalar_type type_of_sum(enum scalar_type type);

/* The functions that are not element-wise; calls.c lists their parameters. */
/* axes.c */
array_function call_transpose, call_swapaxes, call_reshape, call_ravel, call_expand_dims,
	call_squeeze, call_flip, call_diff, call_size, call_ndim, call_shape;
array_function call_take;		   /* gathering.c */
array_function call_flatnonzero;	   /* masks.c */
array_function call_join;		   /* joining.c */
array_function call_variance, call_norm;   /* statistics.c */
array_function call_reduction;		   /* reductions.c */
array_function call_cumsum, call_bincount; /* counting.c */
array_function call_sort;		   /* sorting.c */
array_function call_matmul;		   /* products.c */
array_function call_fft;		   /* transforms.c */
/* generators.c */
array_function call_arange, call_linspace, call_full, call_constant, call_random_floats,
	call_integers;
