/* Fourier transforms, by cuFFT. */
#include "routines.h"

#include "base/scalar_type.h"

#include <cufftXt.h>

struct transform {
	struct routine_plan plan;
	cufftHandle handle;
	int direction;
};

static bool check_result(cufftResult result, const char *call, struct error *err)
{
	return !result || fail(err, result == CUFFT_ALLOC_FAILED ? ENOSPC : EIO,
			       "cuFFT's error %d (%s)", result, call);
}

#define ASK(function, ...) check_result(DRIVER(function, __VA_ARGS__), #function, err)

static enum outcome run(struct routine_plan *plan, struct lane *lane,
			const struct routine_command *command, struct error *err)
{
	const struct transform *transform = (struct transform *)plan;
	void *workspace = place_pointer(command->workspace);

	return ASK(cufftSetStream, transform->handle, lane->stream) &&
			       (!workspace ||
				ASK(cufftSetWorkArea, transform->handle, workspace)) &&
			       ASK(cufftXtExec, transform->handle,
				   place_pointer(command->arrays[ROUTINE_FIRST]),
				   place_pointer(command->arrays[ROUTINE_OUT]),
				   transform->direction)
		       ? ACCEPTED
		       : judge_routine(lane, err);
}

static void destroy(struct routine_plan *plan)
{
	enter_context();
	DRIVER(cufftDestroy, ((struct transform *)plan)->handle);
	g_free(plan);
}

static bool make_plan(cufftHandle handle, const struct routine *routine, size_t *workspace,
		      struct error *err)
{
	static const cufftType types[][2] = {
		[ROUTINE_FFT] = { CUFFT_C2C, CUFFT_Z2Z },
		[ROUTINE_INVERSE_FFT] = { CUFFT_C2C, CUFFT_Z2Z },
		[ROUTINE_REAL_FFT] = { CUFFT_R2C, CUFFT_D2Z },
		[ROUTINE_INVERSE_REAL_FFT] = { CUFFT_C2R, CUFFT_Z2D },
	};
	long long sizes[MAX_FFT_RANK];

	for (unsigned axis = 0; axis < routine->rank; axis++)
		sizes[axis] = (long long)routine->sizes[axis];
	/* The tables that a plan sends to the device must be there before a lane uses it. */
	return ASK(cufftSetAutoAllocation, handle, false) &&
	       ASK(cufftMakePlanMany64, handle, (int)routine->rank, sizes, NULL, 1, 0, NULL, 1, 0,
		   types[routine->kind][routine->type == SCALAR_C128], (long long)routine->batches,
		   workspace) &&
	       CHECK(cuStreamSynchronize, CU_STREAM_LEGACY);
}

struct routine_plan *cuda_plan_fft(const struct routine *routine, uint64_t *workspace,
				   struct error *err)
{
	bool is_forward = routine->kind == ROUTINE_FFT || routine->kind == ROUTINE_REAL_FFT;
	struct transform made = { { run, destroy },
				  .direction = is_forward ? CUFFT_FORWARD : CUFFT_INVERSE };

	if (routine->alignment < scalar_size(routine->type)) {
		error_set(err, EIO,
			  "cuFFT needs memory that is aligned for %s: copy the lent array first",
			  scalar_name(routine->type));
		return NULL;
	}
	if (!load_for_routine("cufft", "libcufft", err) || !ASK(cufftCreate, &made.handle))
		return NULL;

	struct routine_plan *plan = g_memdup2(&made, sizeof(made));
	if (!make_plan(made.handle, routine, workspace, err))
		g_clear_pointer(&plan, destroy);
	return plan;
}
