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
	struct pool *pool;
	struct staging *staging;
	uint64_t reserved; /* device memory held or asked for */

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

/* Fails with EIO, and why, once it has ended. */
bool engine_is_alive(const struct engine *engine, struct error *err);

/* Ends it now. `what` happened, such as "the device was reset". */
void engine_stop(struct engine *engine, const char *what);

/* Waits, cancellably, until a stopped engine's memory has gone back to the device. */
bool engine_await_departure(struct engine *engine, struct error *err);
