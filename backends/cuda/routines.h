/* The work that NVIDIA's libraries do. */
#pragma once

#include "driver.h"

struct routine_plan *cuda_plan_product(const struct routine *routine, uint64_t *workspace,
				       struct error *err);
struct routine_plan *cuda_plan_fft(const struct routine *routine, uint64_t *workspace,
				   struct error *err);

/* Also enters the context, which the library takes for its own. */
static inline bool load_for_routine(const char *name, const char *package, struct error *err)
{
	enter_context();
	return toolkit_library(name) ||
	       fail(err, ELIBACC, "this needs lib%s, which is in the CUDA toolkit's package %s",
		    name, package);
}

/* After a library has failed: only the stream can tell whether the device is still well. */
static inline enum outcome judge_routine(struct lane *lane, struct error *err)
{
	lane_report_earlier();
	return CHECK(cuStreamSynchronize, lane->stream) ? REFUSED : FAULTED;
}

static inline void *place_pointer(struct place place)
{
	return from_handle(place_address(place));
}
