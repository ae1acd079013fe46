/* Device times. Only a queue made for it has them, so a lane moves to one while it is timed. */
#include "opencl.h"

#include "base/clock.h"

static bool change_queue(struct lane *lane, struct error *err)
{
	cl_command_queue old = lane->queue;
	cl_event done;

	lane->queue = lane->other_queue;
	lane->other_queue = old;
	lane->is_timing = !lane->is_timing;
	return lane->work == NO_WORK ||
	       (CHECK(clEnqueueMarkerWithWaitList, old, 0, NULL, &done) && CHECK(clFlush, old) &&
		CHECK(clEnqueueBarrierWithWaitList, lane->queue, 1, &done, NULL) &&
		CHECK(clReleaseEvent, done));
}

bool opencl_start_stopwatch(struct lane *lane, unsigned mark, struct error *err)
{
	cl_int status = CL_SUCCESS;

	if (!lane->other_queue)
		lane->other_queue = DRIVER(clCreateCommandQueue, opencl.context, opencl.device,
					   CL_QUEUE_PROFILING_ENABLE, &status);
	lane->stopwatch = &lane->stopwatches[mark];
	*lane->stopwatch = (struct stopwatch){ .host_time = clock_nanoseconds() };
	return check(status, "clCreateCommandQueue", err) &&
	       (lane->is_timing || change_queue(lane, err));
}

cl_event *stopwatch_event(struct lane *lane)
{
	struct stopwatch *stopwatch = lane->stopwatch;

	if (!stopwatch)
		return NULL;
	if (stopwatch->last)
		DRIVER(clReleaseEvent, stopwatch->last);
	stopwatch->last = NULL;
	return stopwatch->first ? &stopwatch->last : &stopwatch->first;
}

bool stopwatch_note_mark(struct lane *lane, unsigned mark, struct error *err)
{
	if (!lane->stopwatch)
		return !lane->is_timing || change_queue(lane, err);
	if (lane->stopwatch == &lane->stopwatches[mark]) {
		lane->stopwatch->host_time = clock_nanoseconds() - lane->stopwatch->host_time;
		lane->stopwatch = NULL;
	}
	return true;
}

bool opencl_read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
			   struct error *err)
{
	const struct stopwatch *stopwatch = &lane->stopwatches[mark];
	cl_event first = stopwatch->first, last = stopwatch->last;
	cl_ulong start, end;

	*nanoseconds = stopwatch->host_time;
	if (!first)
		return true;
	if (!CHECK(clGetEventProfilingInfo, first, CL_PROFILING_COMMAND_START, sizeof(start),
		   &start, NULL) ||
	    !CHECK(clGetEventProfilingInfo, last ? last : first, CL_PROFILING_COMMAND_END,
		   sizeof(end), &end, NULL))
		return false;
	*nanoseconds = end - MIN(start, end);
	return CHECK(clReleaseEvent, first) && (!last || CHECK(clReleaseEvent, last));
}
