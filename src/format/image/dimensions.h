/*
 * Finds the kernels that are sure to be one-dimensional: nothing that they may run asks about a
 * launch's second or third dimension. They get KERNEL_ONE_DIMENSION. In doubt, a kernel does not.
 */
#pragma once

#include "model/signature.h"

/* What a piece of code may ask about its launch. */
enum question {
	ASKS_FIRST = 1 << 0,  /* an id or a size in the first dimension */
	ASKS_LINEAR = 1 << 1, /* an id that runs through all dimensions */
	ASKS_OTHER = 1 << 2,  /* about another dimension, or one that cannot be told */
	ASKS_IMPORT = 1 << 3, /* whatever a function of another image does */
};

/* A linear id is the same in any shape of launch. Beside the first dimension, it implies rows. */
static inline bool is_one_dimensional(unsigned questions)
{
	return !questions || questions == ASKS_FIRST || questions == ASKS_LINEAR;
}

/*
 * What the built-in of this name asks, in OpenCL C's spelling or SPIR-V's; 0 for any other name.
 * It is ASKS_FIRST for one that takes a dimension, and the caller must look at that.
 */
unsigned built_in_question(const char *name);

/* Returns the names for which built_in_question() is not 0, one for each index, and then NULL. */
const char *built_in_with_question(unsigned index);

/* opencl_dimensions.c. `texts` are GBytes: every source and header that the compiler may read. */
void opencl_mark_one_dimensional(const GPtrArray *texts, const char *const *options,
				 GPtrArray *signatures);
