/* The table of the OpenCL back end, and its lanes. */
#include "opencl.h"

static struct lane *lane_create(unsigned index, struct error *err)
{
	cl_int status;
	struct lane lane = { .index = index,
			     .queue = clCreateCommandQueue(opencl.context, opencl.device, 0,
							   &status) };

	return check(status, "clCreateCommandQueue", err) ? g_memdup2(&lane, sizeof(lane)) : NULL;
}

static bool set_mark(struct lane *lane, unsigned mark, struct error *err)
{
	lane->marks[mark] = NULL;
	if (lane->work == NO_WORK)
		return true;
	lane->work = MARKED_WORK;
	lane->latest_mark = mark;
	return CHECK(clEnqueueMarkerWithWaitList, lane->queue, 0, NULL, &lane->marks[mark]) &&
	       CHECK(clFlush, lane->queue);
}

static bool has_passed(struct lane *lane, unsigned mark, bool block, bool *passed,
		       struct error *err)
{
	cl_event event = lane->marks[mark];
	cl_int state = CL_COMPLETE;

	*passed = true;
	if (!event)
		return true;

	cl_int waited = block ? clWaitForEvents(1, &event) : CL_SUCCESS;
	if (!CHECK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state,
		   NULL) ||
	    !check(MIN(state, CL_COMPLETE), "a command", err) ||
	    !check(waited, "clWaitForEvents", err))
		return false;
	*passed = state == CL_COMPLETE;
	if (!*passed)
		return true;
	if (lane->work == MARKED_WORK && lane->latest_mark == mark)
		lane->work = NO_WORK;
	return CHECK(clReleaseEvent, event);
}

const struct backend backend = {
	.drivers = opencl_drivers,
	.list = opencl_list,
	.open = opencl_open,
	.build = opencl_build,
	.allocate = opencl_allocate,
	.import = opencl_import,
	.pointer = opencl_pointer,
	.release = opencl_release,
	.load = opencl_load,
	.kernel = opencl_kernel,
	.global = opencl_global,
	.unload = opencl_unload,
	.lane_create = lane_create,
	.launch = opencl_launch,
	.copy = opencl_copy,
	.fill = opencl_fill,
	.mark = set_mark,
	.passed = has_passed,
};
