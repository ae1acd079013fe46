/* A context: the names, the settings and the worker behind one directory. */
#pragma once

#include "async/loop.h"
#include "base/entry.h"
#include "engine/engine.h"

struct context {
	const struct device *device;
	const struct build_cache *cache;
	struct settings settings;
	struct journal journal;
	struct profile *profile;
	/* Gives the directory and its fixed files their numbers and times. Its object is this. */
	struct entry *identity;
	struct entry *buffers, *host, *shared, *programs, *queues, *graphs, *contexts;
	struct pool *host_pool;
	uint64_t host_bytes;
	GPtrArray *unnamed_queues; /* struct queue: removed with work still to do */
	uint64_t resets;
	struct engine *engine; /* the latest, which may have ended; NULL before the first use */
	unsigned writers;      /* writes of lines that are under way */
	struct watch owner;
	const char *closed; /* why; NULL until it is */
};

struct context *context_create(const struct device *device, const struct build_cache *cache);
struct context *context_ref(struct context *context);
void context_unref(struct context *context);

/*
 * Ends all that it has under way, and removes its names. `why` is static, and reads like "the
 * context was removed". What it owns refers to it, so until then it is never freed.
 */
void context_close(struct context *context, const char *why);

/* Fails with EIO once it is closed. */
bool context_is_open(const struct context *context, struct error *err);

/* The engine if one is alive, or NULL. */
struct engine *context_live_engine(const struct context *context);

/* Starts an engine unless one is alive. Returns a reference. */
struct engine *context_engine(struct context *context, struct error *err);

/* Whether kernels use host memory where it is, and not a copy on the device. */
bool context_reaches_host(const struct context *context);

/* These wait. */
bool context_reset(struct context *context, struct error *err);
void context_trim(struct context *context);

bool context_set(struct context *context, const char *key, const char *value, struct error *err);

void context_append_status(GString *text, const struct context *context);

/* With all that the worker has written so far. */
struct journal *context_journal(struct context *context);
