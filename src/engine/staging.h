/* Stages: pooled pieces of host memory, shared with the worker, that transfers pass through. */
#pragma once

#include "async/waits.h"
#include "engine/storage.h"

/* It returns to the pool with the last reference to its storage. */
struct stage {
	struct storage storage;
	uint8_t *memory;
};

/* `engine` owns the result. */
struct staging *staging_create(struct engine *engine);
void staging_destroy(struct staging *staging);

/* Frees the stages that are not in use. */
void staging_trim(struct staging *staging);

/* Waits, cancellably, for a stage of at least 1 MiB. The engine is alive when it succeeds. */
WAITS struct stage *stage_take(struct engine *engine, struct error *err);

/*
 * Work that must not fail for want of memory once it has begun first reserves a stage. That waits,
 * cancellably, until one stage is set aside, which all such work shares. stage_take_reserved() uses
 * that one when no other can be had. The work unreserves once its commands are done.
 */
WAITS bool staging_reserve(struct engine *engine, struct error *err);
void staging_unreserve(struct engine *engine);
WAITS struct stage *stage_take_reserved(struct engine *engine, struct error *err);

void stage_unref(struct stage *stage);
DEFINE_AUTO(stage, stage_unref)

/*
 * An open file asks before it keeps a stage from one request to the next. At most half of the
 * stages may be kept, so that idle files never starve the others.
 */
bool staging_try_keep(struct staging *staging);
void staging_stop_keeping(struct staging *staging);

/* Whether a stage can be had, and kept, without waiting for anyone. */
bool staging_has_plenty(const struct staging *staging);
