/*
 * One life of a context's worker, with all that ends when it does. Whatever lives on the device
 * holds a reference to its engine, and is lost once that has ended.
 */
#pragma once

#include "async/loop.h"
#include "async/waits.h"
#include "engine/pool.h"
#include "engine/scheduler.h"
#include "model/settings.h"

struct engine {
	struct supervisor *supervisor; /* referenced */
	const struct device *device;
	const struct settings *settings;
	struct worker *worker;
	struct scheduler *scheduler;
	struct pool *device_pool, *shared_pool;
	struct staging *staging;
	GQueue recent_modules;		 /* resources, referenced */
	GQueue recent_routines;		 /* see routines.h */
	struct storage *shared_original; /* whose `shared` is this engine's; or NULL */
	GQueue storages;		 /* all that come from the pools */
	GQueue transfers;		 /* the loads and saves that are moving */
	uint64_t return_count;		 /* of storage to the pools */
	unsigned pending_frees;		 /* buffers that are kept only until a queue has gone on */
	unsigned modules_with_globals;
	uint64_t allowances[ALLOWANCE_COUNT]; /* as the driver has been told */
	uint64_t reserved;		      /* device memory held or asked for */
	uint64_t pinned_bytes;		      /* of that, what clients have attached */

	struct timer review; /* calls timeout_enforce() */

	struct error end; /* why it ended; code 0 while it lives */
	bool faulted;	  /* nobody asked for the end */
	bool gone;	  /* the process has left the device */
	struct waiters departure;
};

struct engine *engine_start(struct supervisor *supervisor, struct error *err);
struct engine *engine_ref(struct engine *engine);
void engine_unref(struct engine *engine);
DEFINE_AUTO(engine, engine_unref)

/* Makes a call that carries `content` in a memory file. */
WAITS bool engine_call_with(struct engine *engine, struct call call, GBytes *content,
			    struct answer *answer, struct error *err);

/* Gives the pools' free memory back, and that of textures and of routines. */
void engine_trim(struct engine *engine);

/* After they have changed. */
void engine_apply_settings(struct engine *engine);

/* Tells the driver of those in the settings that have changed, as a launch must first. */
WAITS bool engine_apply_allowances(struct engine *engine, struct error *err);

/* Fails with EIO, and why, once it has ended. */
bool engine_is_alive(const struct engine *engine, struct error *err);

/* Ends it now. `what` happened, such as "the device was reset". */
void engine_stop(struct engine *engine, const char *what);

/* The same, though nobody asked for it. `why` may be NULL. */
void engine_fault(struct engine *engine, const char *what, const char *why);

/* Waits, cancellably, until a stopped engine's memory has gone back to the device. */
WAITS bool engine_await_departure(struct engine *engine, struct error *err);
