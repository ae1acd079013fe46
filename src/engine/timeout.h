/* Enforces the setting `timeout`, on kernels and on the worker itself. */
#pragma once

#include "engine/engine.h"

/* Ends the engine `data` if its time is up, and otherwise comes back when it may be. */
void timeout_enforce(void *data);

/* For how many microseconds the worker has had work, none of it a launch, and finished none. */
int64_t engine_stall_time(const struct engine *engine);
