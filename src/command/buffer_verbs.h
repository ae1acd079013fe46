/* The verbs that make, remove, load and save buffers. Each is a `run` of struct verb. */
#pragma once

#include "async/waits.h"
#include "command/verbs.h"

WAITS bool run_alloc(struct runner *runner, struct words words, struct error *err);
WAITS bool run_free(struct runner *runner, struct words words, struct error *err);
WAITS bool run_load(struct runner *runner, struct words words, struct error *err);
WAITS bool run_save(struct runner *runner, struct words words, struct error *err);
