/* The verbs that only give the device work. Each is an `operate` of struct verb. */
#pragma once

#include "async/waits.h"
#include "command/operation.h"
#include "command/verbs.h"

WAITS bool run_run(struct runner *runner, struct words words, struct operation *operation,
		   struct error *err);
WAITS bool run_copy(struct runner *runner, struct words words, struct operation *operation,
		    struct error *err);
WAITS bool run_fill(struct runner *runner, struct words words, struct operation *operation,
		    struct error *err);
