/* The plans that libraries make for routines. An engine keeps those that it has used last. */
#pragma once

#include "engine/engine.h"

struct planned_routine {
	struct resource resource;
	struct engine *engine; /* referenced */
	struct routine routine;
	uint64_t handle;
	uint64_t workspace; /* bytes */
	char *title;	    /* a GRefString */
};

/* Returns a reference. The engine may have ended by then. */
WAITS struct planned_routine *engine_plan_routine(struct engine *engine,
						  const struct routine *routine, struct error *err);

void planned_routine_unref(struct planned_routine *planned);

/* Each goes when its last command has run. */
void engine_forget_routines(struct engine *engine);
