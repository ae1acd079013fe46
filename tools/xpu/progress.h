/* One line on a terminal about the step in hand, once that has taken half a second. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Ends the last step. `total` is in bytes, and 0 if not known. */
void progress_start(const char *verb, const char *name, uint64_t total);
void progress_advance(uint64_t bytes);

/* The step is a load or a save, whose bytes this context's `status` counts. */
void progress_follow(int directory);

/* Clears the line. It comes before anything else is printed. */
void progress_stop(void);
