/* A context: the names, the settings and the worker behind one device directory. */
#pragma once

#include "base/entry.h"
#include "device/engine.h"

struct context {
	const struct device *device;
	const struct build_cache *cache;
	struct settings settings;
	struct journal journal;
	struct entry
		*identity; /* gives the directory and its fixed files their numbers and times */
	struct entry *buffers, *host, *shared, *programs, *queues, *graphs;
	struct pool *host_pool;
	GPtrArray *unnamed_queues; /* struct queue: removed with work still to do */
	uint64_t resets;
	struct engine *engine; /* the latest, which may have ended; NULL before the first use */
	bool closed;
};

struct context *context_create(const struct device *device, const struct build_cache *cache);

/* Ends all that it has under way. It may be destroyed once the tasks have drained. */
void context_close(struct context *context);
void context_destroy(struct context *context);

/* The engine if one is alive, or NULL. */
struct engine *context_live_engine(const struct context *context);

/* Starts an engine unless one is alive. Returns a reference. */
struct engine *context_engine(struct context *context, struct error *err);

/* Whether kernels can use host memory where it is. */
bool context_reaches_host(const struct context *context);

/* These wait. */
bool context_reset(struct context *context, struct error *err);
void context_trim(struct context *context);

bool context_set(struct context *context, const char *key, const char *value, struct error *err);

void context_append_status(GString *text, const struct context *context);
void context_append_output(GString *text, struct context *context);
void context_clear_output(struct context *context);
