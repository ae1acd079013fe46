#pragma once

#include "async/waits.h"
#include "base/words.h"
#include "command/operation.h"
#include "command/runner.h"

/* Checks a descriptor and adds its launch. Waits if the program or a buffer is not ready. */
WAITS bool launch_add(struct runner *runner, struct program *program, const char *name,
		      struct words words, struct operation *operation, struct error *err);
