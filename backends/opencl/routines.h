/* The work that CLBlast and VkFFT do. */
#pragma once

#include "opencl.h"

struct routine_plan *opencl_plan_product(const struct routine *routine, uint64_t *workspace,
					 struct error *err);
struct routine_plan *opencl_plan_fft(const struct routine *routine, uint64_t *workspace,
				     struct error *err);

/* The libraries take only buffers. This gives one for the whole region, which owns it. */
cl_mem buffer_for_region(struct place place, struct error *err);

/* These go around a library's commands. The second returns what came of them. */
void routine_begin(struct lane *lane);
enum outcome routine_end(struct lane *lane, bool succeeded, struct error *err);
