/*
 * An OpenCL driver whose platform has no device. By the macro that it is compiled with, it first
 * crashes, hangs or takes long when it is asked for its platforms.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <time.h>
#include <unistd.h>

#ifdef CANNOT_BE_KILLED
#define HANGS

/*
 * A tracer holds this process at its exit, as a stuck kernel driver would, for as long as the file
 * $BROKEN_DRIVER_HOLD exists. Once it can, it writes the process's id there.
 */
static void resist_killing(void)
{
	const char *path = getenv("BROKEN_DRIVER_HOLD");
	pid_t held = getpid();

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (!path || fork())
		return;
	setsid();

	FILE *file = ptrace(PTRACE_SEIZE, held, 0, PTRACE_O_TRACEEXIT) ? NULL : fopen(path, "r+");
	if (file && fprintf(file, "%d\n", held) > 0 && !fclose(file))
		while (!access(path, F_OK))
			usleep(100000);
	_exit(0);
}
#endif

#ifdef IS_SLOW
/* For longer than an idle driver is given, it works a little and sleeps a lot. */
static void wake_slowly(void)
{
	static int second;

	for (; second < 11; second++) {
		for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
			continue;
		sleep(1);
	}
}
#endif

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
#ifdef CANNOT_BE_KILLED
	resist_killing();
#endif
#ifdef HANGS
	for (;;)
		usleep(10000);
#endif
#ifdef IS_SLOW
	wake_slowly();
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
