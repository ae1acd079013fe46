/* The combinations that `xpu bench` tries. */
#pragma once

#include "base/words.h"

/* Reads the values of --sweep, and starts at their first combination. Returns NULL on failure. */
GArray *sweeps_parse(const GPtrArray *given, struct error *err);

/* Returns false after the last combination. */
bool sweeps_step(GArray *sweeps);

/* The combination as the user would give it to `xpu run`. `widest` asks for the longest one. */
GString *sweeps_name(const GArray *sweeps, bool widest);

/* Returns the combination's descriptor, and appends its words for the compiler. */
GPtrArray *sweeps_apply(const GArray *sweeps, struct words given, GString *options);
