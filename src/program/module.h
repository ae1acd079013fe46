/* A binary, loaded in one engine. Launches keep it alive. */
#pragma once

#include "async/waits.h"
#include "engine/engine.h"
#include "format/binary.h"

struct module {
	struct resource resource;
	struct engine *engine;
	struct binary *binary;
	char *program;		    /* its name */
	uint64_t serial;	    /* never reused */
	uint64_t handle;	    /* 0 until it is first needed */
	uint64_t *kernels;	    /* for each signature; 0 likewise */
	char **titles;		    /* "PROGRAM/KERNEL" as GRefString, for those kernels */
	GPtrArray *provided;	    /* see globals_connect(); the entries are watched */
	GHashTable *checked_shapes; /* see launch_history.h; NULL at first */
	struct lock lock;
};

/* Returns a new module, or a recent one for the same program and binary that has no globals. */
struct module *module_obtain(struct engine *engine, struct binary *binary, const char *program);
struct module *module_ref(struct module *module);
void module_unref(struct module *module);
DEFINE_AUTO(module, module_unref)

/* Waits, the first time, until the kernel of this index has a handle and a title. */
WAITS bool module_prepare(struct module *module, unsigned kernel, const char *name,
			  struct error *err);

/* Loads the module if need be, and asks for a kernel or a global. */
WAITS bool module_look_up(struct module *module, enum call_kind kind, const char *symbol,
			  struct answer *answer, struct error *err);

/* How a launch uses it: any kernel may change any global. */
static inline struct use module_use(const struct module *module)
{
	return (struct use){ (struct resource *)&module->resource, module->binary->has_state };
}
