#pragma once

#include "program/program.h"
#include "text/words.h"

/*
 * Checks a descriptor and adds its launch to `queue`. Waits if the program has to be built or
 * loaded. `line` is for telling of a later failure.
 */
bool launch_add(struct queue *queue, struct program *program, const char *kernel,
		struct words words, uint64_t line, struct error *err);
