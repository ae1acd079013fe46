/* One kernel of a job, with its descriptor. */
#pragma once

#include "plan.h"

struct step {
	GPtrArray *given;	  /* its words, the kernel's name first if there is one */
	char *wanted;		  /* the kernel's name, or NULL if none was given */
	struct words words;	  /* the descriptor, with its {expressions} */
	const GArray *sweeps;	  /* whose names those may use; or NULL */
	struct signature *kernel; /* NULL until it is chosen */
	struct plan plan;

	/* Set if an expression needs a shape that is not known yet. The plan has a 1 in its place.
	 */
	struct error unknown;
	bool size_is_unknown; /* the launch's own size has such an expression */
};

/* Whether it is a NAME=VALUE that belongs to the launch, and so no argument. */
bool is_launch_word(const char *word);

/* A bare name can only be the kernel's, since buffers are given as in:FILE and the like. */
bool is_kernel_name(const char *word);

/* Takes a reference to `given`. Returns NULL on failure. */
struct step *step_create(GPtrArray *given, const GArray *sweeps, struct error *err);
void step_destroy(struct step *step);

/* The value of an expression without braces, for a step that is staged. */
bool step_evaluate(const struct step *step, const GPtrArray *all, const char *text, double *value,
		   struct error *err);

/*
 * Makes its plan, and adds its operands to `all`, those of the job. Each later call brings the plan
 * up to date with the shapes that are known, and with the names of the buffers.
 */
bool step_plan(struct step *step, GPtrArray *all, struct error *err);
