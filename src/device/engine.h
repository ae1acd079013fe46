/*
 * One life of a context's worker, with all that ends when it does. Whatever lives on the device
 * holds a reference to its engine, and is lost once that has ended.
 */
#pragma once

#include "device/scheduler.h"
#include "device/settings.h"

struct engine {
	const struct device *device;
	const struct settings *settings;
	struct journal *journal;
	struct worker *worker;
	struct scheduler *scheduler;
	struct pool *device_pool, *shared_pool;
	struct staging *staging;
	GQueue recent_modules; /* resources, referenced */
	uint64_t reserved;     /* device memory held or asked for */

	struct error end; /* why it ended; code 0 while it lives */
	bool faulted;	  /* nobody asked for the end */
	bool gone;	  /* the process has left the device */
	struct waiters departure;
};

struct engine *engine_start(const struct device *device, const struct settings *settings,
			    struct journal *journal, struct error *err);
struct engine *engine_ref(struct engine *engine);
void engine_unref(struct engine *engine);
DEFINE_AUTO(engine, engine_unref)

/* Waits. Makes a call that carries `content` in a memory file. */
bool engine_call_with(struct engine *engine, struct call call, GBytes *content,
		      struct answer *answer, struct error *err);

/* Gives the pools' free memory back: all of it, or what is over their limits. */
void engine_trim(struct engine *engine, bool all);

/* Fails with EIO, and why, once it has ended. */
bool engine_is_alive(const struct engine *engine, struct error *err);

/* Ends it now. `what` happened, such as "the device was reset". */
void engine_stop(struct engine *engine, const char *what);

/* Waits, cancellably, until a stopped engine's memory has gone back to the device. */
bool engine_await_departure(struct engine *engine, struct error *err);
