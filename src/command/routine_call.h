/* Gives the device a matrix product or a transform, as launch.h gives it a kernel. */
#pragma once

#include "command/runner.h"

/* The runner's finder knows the names, which are in the order of a routine's arrays. One may be
 * NULL. */
WAITS bool routine_add(struct runner *runner, const struct routine *routine, char *const *names,
		       struct error *err);
