/*
 * A kernel takes a cl_mem with no offset, so a part of a region is passed as a sub-buffer. The
 * region keeps them: PoCL 7 may abort if one is released while a command uses it.
 */
#include "opencl.h"

/* Of a region, between launches. Some drivers visit them all for each command on the buffer. */
#define MOST_SUB_BUFFERS 64

struct sub_buffer {
	cl_buffer_region part;
	cl_mem buffer;
};

/* The driver counts all of an object against the limit of constant memory. */
static cl_buffer_region part_for(const struct region *region, const struct argument *argument)
{
	uint64_t offset = argument->place.offset, rest = region->size - offset;
	bool must_shrink = rest > opencl.max_constant && argument->size <= opencl.max_constant;

	return (cl_buffer_region){ offset, must_shrink ? MAX(argument->size, 1) : rest };
}

cl_mem buffer_for_argument(const struct argument *argument, struct error *err)
{
	struct region *region = from_handle(argument->place.region);
	struct sub_buffer wanted = { part_for(region, argument) };
	cl_int status;

	if (wanted.part.size == region->size)
		return region->buffer;
	if (!region->sub_buffers)
		region->sub_buffers = g_array_new(FALSE, FALSE, sizeof(struct sub_buffer));
	for (unsigned i = 0; i < region->sub_buffers->len; i++) {
		const struct sub_buffer *kept =
			&g_array_index(region->sub_buffers, struct sub_buffer, i);

		if (kept->part.origin == wanted.part.origin && kept->part.size == wanted.part.size)
			return kept->buffer;
	}
	wanted.buffer = DRIVER(clCreateSubBuffer, region->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
			       &wanted.part, &status);
	if (!check(status, "clCreateSubBuffer", err))
		return NULL;
	g_array_append_val(region->sub_buffers, wanted);
	return wanted.buffer;
}

void sub_buffers_release(struct region *region)
{
	g_autoptr(GArray) kept = g_steal_pointer(&region->sub_buffers);

	/* Newest first. NVIDIA's driver crashes on any other order if they overlap. */
	for (unsigned i = kept ? kept->len : 0; i--;)
		DRIVER(clReleaseMemObject, g_array_index(kept, struct sub_buffer, i).buffer);
}

bool sub_buffers_make_room(struct lane *lane, const struct launch_command *launch,
			   struct error *err)
{
	for (unsigned i = 0; i < launch->argument_count; i++) {
		struct region *region = from_handle(launch->arguments[i].place.region);

		if (!region || !region->sub_buffers || region->sub_buffers->len <= MOST_SUB_BUFFERS)
			continue;
		lane_report_earlier();
		if (!CHECK(clFinish, lane->queue))
			return false;
		sub_buffers_release(region);
	}
	return true;
}
