/* An OpenCL driver that crashes when asked for its platforms, or whose platform has no device. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
			    void *value, size_t *size_needed)
{
	const char *text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "broken";

	(void)platform;
	if (value)
		snprintf(value, size, "%s", text);
	if (size_needed)
		*size_needed = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
			 cl_device_id *devices, cl_uint *count)
{
	(void)platform, (void)type, (void)room, (void)devices;
	if (count)
		*count = 0;
	return CL_DEVICE_NOT_FOUND;
}

static cl_int platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	static cl_icd_dispatch dispatch = { .clGetPlatformInfo = platform_info,
					    .clGetDeviceIDs = device_ids };
	static cl_icd_dispatch *platform = &dispatch;

#ifdef CRASHES
	abort();
#endif
	if (platforms && room)
		*platforms = (cl_platform_id)&platform;
	if (count)
		*count = 1;
	return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	if (!strcmp(name, "clGetPlatformInfo"))
		return (void *)platform_info;
	return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : (void *)platform_ids;
}
