/* The making of a pass: the part of its source that depends on the expression, and its descriptor.
 */
#pragma once

#include "command/eval/formula.h"

/* So many elements go to a work-item at a time, in all kernels but map(). */
#define PASS_BATCH 8

/* A power of two. */
unsigned pass_group_size(const struct evaluation *evaluation);

/* How many work-items share a row so that each has a batch: a power of two up to `most`. */
unsigned pass_lanes(uint64_t length, unsigned most);

/* The functions below work on the pass that was added last. */
void pass_add(struct evaluation *evaluation, const char *frame, const char *kernel, uint64_t groups,
	      unsigned batch);

/* The same, with groups of another size. */
void pass_add_sized(struct evaluation *evaluation, const char *frame, const char *kernel,
		    uint64_t groups, unsigned group_size, unsigned batch);

void pass_define(struct evaluation *evaluation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Defines T and STORED, and LOAD() and STORE() to turn one into the other. */
void pass_define_types(struct evaluation *evaluation, enum scalar_type computed,
		       enum scalar_type stored);

/* Defines the macro as an element-wise function of a and b. */
void pass_define_function(struct evaluation *evaluation, const char *macro, const char *function,
			  enum scalar_type type);

/* These give the kernel its next argument. The array may be NULL. */
void pass_give_array(struct evaluation *evaluation, struct stored *array);
void pass_give_whole(struct evaluation *evaluation, uint64_t whole);

/*
 * Defines VALUE(i, j), where i counts through the axes before `split` and j through the others, and
 * the PARAMETERS that it needs, which come last. It gives their arguments. `written` is the array
 * of which the kernel writes each element once it has read its VALUE(), or NULL.
 */
bool pass_give_formula(struct evaluation *evaluation, const struct formula *formula, unsigned split,
		       const struct stored *written);

/* Adds a pass that has the source of the last, and no arguments yet. */
void pass_add_sibling(struct evaluation *evaluation, const char *kernel, uint64_t groups);

/* `second` may be NULL. */
void pass_add_routine(struct evaluation *evaluation, const struct routine *routine,
		      struct stored *out, struct stored *first, struct stored *second);

/* Sets `feeds_result` of the passes and the arrays. */
void passes_trace_back(struct evaluation *evaluation, struct stored *result);

void pass_destroy(struct pass *pass);
