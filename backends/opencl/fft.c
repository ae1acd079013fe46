/* Fourier transforms, by VkFFT. It is only a header, and writes and builds a kernel for each plan.
 */
#include "routines.h"

#include "base/scalar_type.h"

#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>

struct transform {
	struct routine_plan plan;
	VkFFTApplication application;
	cl_mem buffer; /* VkFFT keeps the addresses of these two */
	uint64_t size;
	int direction;
};

static bool check_result(VkFFTResult result, struct error *err)
{
	return !result || fail(err, result == VKFFT_ERROR_FAILED_TO_ALLOCATE ? ENOSPC : EIO,
			       "VkFFT's error %d", result);
}

/* In place, since VkFFT takes each way from one buffer to another differently. */
static enum outcome run(struct routine_plan *plan, struct lane *lane,
			const struct routine_command *command, struct error *err)
{
	struct transform *transform = (struct transform *)plan;
	struct place out = command->arrays[ROUTINE_OUT];
	const struct copy_command copy = { .to = out,
					   .from = command->arrays[ROUTINE_FIRST],
					   .size = transform->size };

	if (!opencl_copy(lane, &copy, err))
		return FAULTED;
	routine_begin(lane);
	transform->buffer = buffer_for_region(out, err);

	VkFFTLaunchParams launch = { .commandQueue = &lane->queue,
				     .buffer = &transform->buffer,
				     .bufferOffset = out.offset };
	return routine_end(lane,
			   transform->buffer &&
				   check_result(VkFFTAppend(&transform->application,
							    transform->direction, &launch),
						err),
			   err);
}

static void destroy(struct routine_plan *plan)
{
	deleteVkFFT(&((struct transform *)plan)->application);
	g_free(plan);
}

struct routine_plan *opencl_plan_fft(const struct routine *routine, uint64_t *workspace,
				     struct error *err)
{
	/* VkFFT sets the locale while it writes a kernel. */
	static GMutex lock;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct transform *transform = g_new0(struct transform, 1);
	bool is_forward = routine->kind == ROUTINE_FFT;
	VkFFTConfiguration configuration = { .FFTdim = routine->rank,
					     .device = &opencl.device,
					     .context = &opencl.context,
					     .bufferSize = &transform->size,
					     .specifyOffsetsAtLaunch = true,
					     .numberBatches = routine->batches,
					     .doublePrecision = routine->type == SCALAR_C128,
					     .useLUT = true, /* a GPU's quick sine is too coarse */
					     .makeForwardPlanOnly = is_forward,
					     .makeInversePlanOnly = !is_forward };

	transform->plan = (struct routine_plan){ run, destroy };
	transform->direction = is_forward ? -1 : 1;
	transform->size = routine->batches * scalar_size(routine->type);
	for (unsigned axis = 0; axis < routine->rank; axis++)
		transform->size *= configuration.size[axis] =
			routine->sizes[routine->rank - 1 - axis];
	*workspace = 0;
	if (check_result(initializeVkFFT(&transform->application, configuration), err))
		return &transform->plan;
	g_free(transform);
	return NULL;
}
