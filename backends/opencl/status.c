#include "opencl.h"

#define NAMED(status)                                                                              \
	{                                                                                          \
		status, #status                                                                    \
	}

static const struct {
	cl_int status;
	const char *name;
} names[] = {
	NAMED(CL_DEVICE_NOT_FOUND),
	NAMED(CL_DEVICE_NOT_AVAILABLE),
	NAMED(CL_COMPILER_NOT_AVAILABLE),
	NAMED(CL_LINKER_NOT_AVAILABLE),
	NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
	NAMED(CL_OUT_OF_RESOURCES),
	NAMED(CL_OUT_OF_HOST_MEMORY),
	NAMED(CL_BUILD_PROGRAM_FAILURE),
	NAMED(CL_COMPILE_PROGRAM_FAILURE),
	NAMED(CL_LINK_PROGRAM_FAILURE),
	NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
	NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
	NAMED(CL_INVALID_VALUE),
	NAMED(CL_INVALID_COMMAND_QUEUE),
	NAMED(CL_INVALID_MEM_OBJECT),
	NAMED(CL_INVALID_BINARY),
	NAMED(CL_INVALID_BUILD_OPTIONS),
	NAMED(CL_INVALID_COMPILER_OPTIONS),
	NAMED(CL_INVALID_LINKER_OPTIONS),
	NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
	NAMED(CL_INVALID_KERNEL_NAME),
	NAMED(CL_INVALID_ARG_VALUE),
	NAMED(CL_INVALID_ARG_SIZE),
	NAMED(CL_INVALID_KERNEL_ARGS),
	NAMED(CL_INVALID_WORK_GROUP_SIZE),
	NAMED(CL_INVALID_WORK_ITEM_SIZE),
	NAMED(CL_INVALID_GLOBAL_OFFSET),
	NAMED(CL_INVALID_OPERATION),
	NAMED(CL_INVALID_BUFFER_SIZE),
	NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
	NAMED(CL_PLATFORM_NOT_FOUND_KHR),
	{ -9999, "an illegal memory access" }, /* NVIDIA's */
};

bool check(cl_int status, const char *call, struct error *err)
{
	if (status == CL_SUCCESS)
		return true;

	bool no_room = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
		       status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
	error_set(err, no_room ? ENOSPC : EIO, "%s gave %d", call, status);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (names[i].status == status)
			error_append(err, " (%s)", names[i].name);
	return false;
}
