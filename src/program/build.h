/* One build: from the cache, or by a compiler in a process of its own that holds no buffers. */
#pragma once

#include "async/subprocess.h"
#include "program/cache.h"
#include "program/recipe.h"

struct build {
	struct recipe *recipe;
	const struct unit *unit;
	const struct build_cache *cache;
	int64_t seconds;
	bool traces;

	/* The outcome: a binary, or an error. */
	struct binary *binary;
	struct error error;
	GString *log;
	bool was_cached;
	bool repeatable; /* the same recipe would give it again */

	struct subprocess compiler;
	char *key, *directory;
	GString *unresolved;
	bool abandoned;
};

/* Waits. */
void build_run(struct build *build);

/* From another task: makes build_run() fail soon. */
void build_abandon(struct build *build);

void build_finish(struct build *build);
