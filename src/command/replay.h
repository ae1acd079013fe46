#pragma once

#include "async/waits.h"
#include "command/runner.h"

/* Runs the graph of this entry so many times. Waits as its commands do. */
WAITS bool graph_replay(struct entry *entry, struct runner *runner, uint64_t count,
			struct error *err);
