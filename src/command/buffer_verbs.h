/* The verbs that make, remove, load and save buffers. Each is a `run` of struct verb. */
#pragma once

#include "command/verbs.h"

bool run_alloc(struct runner *runner, struct words words, struct error *err);
bool run_free(struct runner *runner, struct words words, struct error *err);
bool run_load(struct runner *runner, struct words words, struct error *err);
bool run_save(struct runner *runner, struct words words, struct error *err);
