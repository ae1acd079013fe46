/* An expression on arrays, as the launches of generated kernels that compute it. Thread-safe. */
#pragma once

#include "format/expression.h"
#include "model/info.h"
#include "model/routine.h"

/* An array in memory. A launch calls it bNUMBER, by its place among the evaluation's. */
struct stored {
	unsigned number;
	char *name; /* of a buffer; NULL if the evaluation makes the array */
	struct array_type type;
	bool needs_zeros;
	bool feeds_result;
	unsigned first_pass, last_pass; /* that use it, counted from 1 */
	unsigned last_gather; /* the last that reads any of it but where it writes its own result */
};

/*
 * One launch. Its source is evaluation_library, then `form`, then `frame`. Or else it is a routine,
 * which has no source, and whose descriptor has only the names of its arrays.
 */
struct pass {
	GString *form;
	const char *frame, *kernel;
	unsigned group_size;
	GString *descriptor;
	struct routine routine;
	GPtrArray *made_arrays; /* those that it uses and that have no name */
	bool feeds_result;	/* or else it is not run */
};

struct evaluation_input {
	const char *text;
	const struct device_info *device;
	uint64_t seed; /* for random numbers that are given none */
	bool (*find_array)(void *data, const char *name, struct array_type *type,
			   struct error *err);
	void *data;
	GArray *answers; /* int64_t: those to the questions so far */
};

struct evaluation {
	GPtrArray *arrays, *passes;
	const struct stored *result; /* only the last pass writes it */
	/*
	 * A shape or a check depends on the data. The result is then one i64, which is to be added
	 * to the answers before the expression is planned again.
	 */
	bool is_question;
	/* It would be planned the same again, for as long as its buffers keep their types. */
	bool is_repeatable;

	/* These serve only while it is planned. */
	const struct evaluation_input *input;
	struct error *err;
	bool has_blamed;
	GPtrArray *scraps;     /* formulas and copies of terms */
	GHashTable *arguments; /* the formula of each term that has copies */
	unsigned questions, seeds, depth;
};

extern const char evaluation_library[];

/* Checks all that can be known without the data. An error names its place in the text. */
struct evaluation *evaluation_plan(const struct evaluation_input *input,
				   const struct expression *expression, struct error *err);
struct evaluation *evaluation_ref(struct evaluation *evaluation);
void evaluation_unref(struct evaluation *evaluation);
DEFINE_AUTO(evaluation, evaluation_unref)
