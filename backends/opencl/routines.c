#include "routines.h"

cl_mem buffer_for_region(struct place place, struct error *err)
{
	static GMutex lock;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct region *region = from_handle(place.region);
	cl_int status = CL_SUCCESS;

	/* A buffer that is made of SVM or USM has that memory for its own. */
	if (!region->buffer && !region->alias)
		region->alias = DRIVER(clCreateBuffer, opencl.context, CL_MEM_USE_HOST_PTR,
				       region->size, region->pointer, &status);
	check(status, "clCreateBuffer", err);
	return region->buffer ? region->buffer : region->alias;
}

static void mark_for_stopwatch(struct lane *lane)
{
	cl_event *event = stopwatch_event(lane);

	if (event)
		DRIVER(clEnqueueMarkerWithWaitList, lane->queue, 0, NULL, event);
}

/* A library may compile, or wait, while it is called. */
void routine_begin(struct lane *lane)
{
	if (opencl.is_cpu)
		lane_report_earlier();
	lane->work = UNMARKED_WORK;
	mark_for_stopwatch(lane);
}

enum outcome routine_end(struct lane *lane, bool succeeded, struct error *err)
{
	mark_for_stopwatch(lane);
	return succeeded ? ACCEPTED : judge_refusal(lane, err);
}
