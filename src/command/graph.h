/* The files of `graphs/`: stored lines. An entry owns each. */
#pragma once

#include "command/runner.h"

struct graph {
	GString *text;
	uint64_t edits;
	struct recording *recording; /* of the last time that the lines were run, or NULL */
};

struct entry *graph_create(mode_t permissions);

/* Keeps the first `kept` bytes of the text, and appends others. */
void graph_rewrite(struct entry *entry, size_t kept, const char *text, size_t size);

/* Waits as its lines do. */
bool graph_replay(struct entry *entry, struct runner *runner, uint64_t count, struct error *err);
