/* The table of the OpenCL back end, and its lanes. */
#include "routines.h"

static struct lane *lane_create(unsigned index, struct error *err)
{
	cl_int status;
	struct lane lane = { .index = index,
			     .queue = DRIVER(clCreateCommandQueue, opencl.context, opencl.device, 0,
					     &status) };

	return check(status, "clCreateCommandQueue", err) ? g_memdup2(&lane, sizeof(lane)) : NULL;
}

static bool set_mark(struct lane *lane, unsigned mark, struct error *err)
{
	if (!stopwatch_note_mark(lane, mark, err))
		return false;
	lane->marks[mark] = NULL;
	lane->marked_launches[mark] = g_steal_pointer(&lane->launches);
	if (lane->work == NO_WORK)
		return true;
	lane->work = MARKED_WORK;
	lane->latest_mark = mark;
	return CHECK(clEnqueueMarkerWithWaitList, lane->queue, 0, NULL, &lane->marks[mark]) &&
	       CHECK(clFlush, lane->queue);
}

static bool ask_state(cl_event event, cl_int *state, struct error *err)
{
	return CHECK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(*state),
		     state, NULL) &&
	       (*state >= CL_COMPLETE ||
		fail(err, EIO, "the driver ended a command with the status %d", *state));
}

static bool launches_succeeded(GSList **launches, struct error *err)
{
	cl_int state;

	for (; *launches; *launches = g_slist_delete_link(*launches, *launches))
		if (!ask_state((*launches)->data, &state, err) ||
		    !CHECK(clReleaseEvent, (*launches)->data))
			return false;
	return true;
}

static bool has_passed(struct lane *lane, unsigned mark, bool block, bool *passed,
		       struct error *err)
{
	cl_event event = lane->marks[mark];
	cl_int state = CL_COMPLETE;
	cl_int waited = event && block ? DRIVER(clWaitForEvents, 1, &event) : CL_SUCCESS;

	if ((event && !ask_state(event, &state, err)) || !check(waited, "clWaitForEvents", err))
		return false;
	*passed = state == CL_COMPLETE;
	if (!*passed)
		return true;
	if (lane->work == MARKED_WORK && lane->latest_mark == mark)
		lane->work = NO_WORK;
	return launches_succeeded(&lane->marked_launches[mark], err) &&
	       (!event || CHECK(clReleaseEvent, event));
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
	.create_texture = opencl_create_texture,
	.destroy_texture = opencl_destroy_texture,
	.plan_product = opencl_plan_product,
	.plan_fft = opencl_plan_fft,
	.load = opencl_load,
	.kernel = opencl_kernel,
	.global = opencl_global,
	.unload = opencl_unload,
	.lane_create = lane_create,
	.launch = opencl_launch,
	.copy = opencl_copy,
	.fill = opencl_fill,
	.load_texture = opencl_load_texture,
	.store_texture = opencl_store_texture,
	.mark = set_mark,
	.passed = has_passed,
	.start_stopwatch = opencl_start_stopwatch,
	.read_stopwatch = opencl_read_stopwatch,
};
