/* Stages: pooled pieces of host memory, shared with the worker, that transfers pass through. */
#pragma once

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
struct stage *stage_take(struct engine *engine, struct error *err);

/*
 * For work that must not fail for want of memory once it has begun. A pledge waits, cancellably,
 * until one stage is set aside, on which stage_take_pledged() falls back. It is released once the
 * work's commands are done.
 */
bool staging_pledge(struct engine *engine, struct error *err);
void staging_release_pledge(struct engine *engine);
struct stage *stage_take_pledged(struct engine *engine, struct error *err);

void stage_unref(struct stage *stage);
DEFINE_AUTO(stage, stage_unref)

/*
 * A stage that an open file keeps between requests needs a permit. Only half of them can have one,
 * so that idle files never starve the others.
 */
bool staging_take_permit(struct staging *staging);
void staging_return_permit(struct staging *staging);

/* Whether a stage and a permit can be had without waiting for anyone. */
bool staging_has_plenty(const struct staging *staging);
