/* The making of a view, for views.c and subscripts.c. */
#pragma once

#include "command/eval/formula.h"

/* A new shape, and where its elements are in an old one. */
struct view {
	struct shape shape;
	unsigned old_rank;
	unsigned old_axes[MAX_RANK];
	int64_t steps[MAX_RANK];  /* along those; 0 for an axis that is new */
	int64_t starts[MAX_RANK]; /* on each old axis */
};

bool view_add_axis(struct view *view, uint64_t size, unsigned old_axis, int64_t step,
		   struct error *err);

/* Adds the axes from `*axis` up to `end` as they are. */
bool view_keep_axes(struct view *view, const struct shape *shape, unsigned *axis, unsigned end,
		    struct error *err);

const struct formula *view_apply(struct evaluation *evaluation, const struct formula *formula,
				 const struct view *view);
