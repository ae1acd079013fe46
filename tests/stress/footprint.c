#include "footprint.h"

#include "files.h"

#include <stdio.h>

/* Single samples vary with what is being freed just then, so several stand for each end. */
#define END_LAPS 3

void footprint_sample(struct footprint *footprint, unsigned lap, pid_t process)
{
	const char *status = text_of("/proc/%d/status", process);
	g_autoptr(GDir) descriptors = g_dir_open(text_of("/proc/%d/fd", process), 0, NULL);

	require(descriptors, "cannot list the descriptors of the %s", footprint->name);
	while (g_dir_read_name(descriptors))
		footprint->descriptors[lap]++;
	footprint->memory[lap] += file_number(AT_FDCWD, status, "RssAnon:");
	footprint->shared[lap] += file_number(AT_FDCWD, status, "RssShmem:");
}

static bool is_flat(const char *name, const char *unit, const uint64_t samples[LAPS],
		    uint64_t allowance)
{
	g_autoptr(GString) all = g_string_new(NULL);
	uint64_t early = 0, late = UINT64_MAX;

	for (unsigned i = 0; i < END_LAPS; i++) {
		early = MAX(early, samples[i]);
		late = MIN(late, samples[LAPS - 1 - i]);
	}
	for (unsigned i = 0; i < LAPS; i++)
		g_string_append_printf(all, " %" PRIu64, samples[i]);

	bool flat = late <= early + allowance;
	printf("%s, %s after each tenth:%s%s\n", name, unit, all->str, flat ? "" : ": NOT FLAT");
	return flat;
}

bool footprint_is_flat(const struct footprint *footprint)
{
	bool flat =
		is_flat(footprint->name, "private KiB", footprint->memory, footprint->allowance);

	flat &= is_flat(footprint->name, "shared KiB", footprint->shared,
			footprint->shared_allowance);
	return is_flat(footprint->name, "descriptors", footprint->descriptors, 0) && flat;
}
