/* Runs the kernel that tells the types of OpenCL C. */
#include "lane.h"

#include "opencl_c.h"

#include <string.h>

static bool run_once(ze_kernel_handle_t kernel, void *out, struct error *err)
{
	const ze_group_count_t one = { 1, 1, 1 };
	AUTO(events) events = events_create(1, false);
	ze_event_handle_t done = events_take(events, err);
	struct stream stream = { 0 };
	bool ran =
		done && stream_open(&stream, ze.device.compute, 0, err) &&
		CHECK(zeKernelSetArgumentValue, kernel, 0, sizeof(out), &out) &&
		CHECK(zeKernelSetGroupSize, kernel, 1, 1, 1) &&
		CHECK(zeCommandListAppendLaunchKernel, stream.list, kernel, &one, done, 0, NULL) &&
		CHECK(zeEventHostSynchronize, done, FOREVER);

	stream_close(&stream);
	return ran;
}

bool run_probe(const char *source, const char *options, void *findings, size_t size)
{
	struct error ignored;
	AUTO(module) module = module_from_source(source, options, &ignored);
	struct kernel *kernel = module ? ze_kernel(module, PROBE_KERNEL, &ignored) : NULL;
	void *out = kernel ? host_allocate(size, &ignored) : NULL;
	bool ran = out && run_once(kernel->instances[0], out, &ignored);

	if (ran)
		memcpy(findings, out, size);
	memory_free(out);
	return ran;
}
