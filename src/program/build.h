/* One build: from the cache, or by a compiler in a process of its own that holds no buffers. */
#pragma once

#include "device/errand.h"
#include "program/cache.h"
#include "program/recipe.h"

struct build {
	struct recipe recipe;
	const struct build_cache *cache;
	const char *known_key; /* what the caller already has the outcome of, or NULL */
	int64_t seconds;

	enum { BUILD_FAILED, BUILD_KNOWN, BUILD_CACHED, BUILD_COMPILED } outcome;
	struct binary *binary;
	GString *log;
	struct error error;
	bool rejected; /* by the compiler, which would do so again */

	struct errand compiler;
	char *directory;
	bool abandoned;
};

/* Waits. */
void build_run(struct build *build);

/* From another task: makes build_run() return soon, with no meaningful outcome. */
void build_abandon(struct build *build);

void build_finish(struct build *build);
