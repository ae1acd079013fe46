/* A descriptor with files, turned into one with buffers. */
#pragma once

#include "format/descriptor.h"
#include "operand.h"

struct plan {
	GPtrArray *operands;
	GString *line; /* each word after a space */
	struct extents extents;
};

/* It must be finished even if this fails. */
bool plan_make(struct plan *plan, const struct signature *signature, struct words words,
	       struct error *err);
void plan_finish(struct plan *plan);

/* Once the inputs are loaded: gives the other operands their shapes, and the launch its size. */
bool plan_settle(struct plan *plan, const struct signature *signature, struct error *err);
