/*
 * Measures slices: the stretches for which one task or one callback of the loop holds the thread.
 * They count in the thread's own CPU time, so the load of the machine does not matter.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void slice_begin(void);
void slice_end(void);

/* Whether the current slice has lasted so long that others should get a turn. */
bool slice_is_spent(void);

/* The longest slice in nanoseconds, which may be up to a millisecond too high. */
int64_t stalls_longest(void);
void stalls_forget(void);
