/* Whether a process's memory and descriptors stay flat. */
#pragma once

#include "client.h"

/* A run is cut into so many laps, with a sample after each. */
#define LAPS 10

struct footprint {
	const char *name;
	uint64_t allowance, shared_allowance; /* KiB by which each kind of memory may rise */
	uint64_t memory[LAPS], shared[LAPS], descriptors[LAPS];
};

/* Adds the process's figures to those of the lap. */
void footprint_sample(struct footprint *footprint, unsigned lap, pid_t process);

/* Prints the figures too. */
bool footprint_is_flat(const struct footprint *footprint);
