/* Memory of each model, and the commands that move bytes in it. */
#include "opencl.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

/* Small enough to stay in the cache. */
#define FILL_PIECE 16384

static bool fill_region(cl_command_queue queue, const struct region *region, uint64_t offset,
			uint64_t size, const void *pattern, size_t pattern_size, cl_event *event,
			struct error *err)
{
	switch (region->kind) {
	case REGION_USM:
		return CHECK(opencl.clEnqueueMemFillINTEL, queue, region->pointer + offset, pattern,
			     pattern_size, size, 0, NULL, event);
	case REGION_SVM:
		return CHECK(clEnqueueSVMMemFill, queue, region->pointer + offset, pattern,
			     pattern_size, size, 0, NULL, event);
	default:
		return CHECK(clEnqueueFillBuffer, queue, region->buffer, pattern, pattern_size,
			     offset, size, 0, NULL, event);
	}
}

/* A GPU's driver may put off the real allocation until first use, when failing would be a fault. */
static bool commit(const struct region *region, struct error *err)
{
	return opencl.is_cpu || region->kind == REGION_USM ||
	       (fill_region(opencl.queue, region, 0, 4, "\0\0\0", 4, NULL, err) &&
		CHECK(clFinish, opencl.queue));
}

struct region *opencl_allocate(enum memory_model model, bool shared, uint64_t size,
			       uint64_t *address, struct error *err)
{
	struct region region = { .size = size };
	cl_int status = CL_SUCCESS;

	if (model == MEMORY_USM) {
		region.kind = REGION_USM;
		region.is_shared = shared;
		region.pointer = shared ? DRIVER(opencl.clSharedMemAllocINTEL, opencl.context,
						 opencl.device, NULL, size, MAX_PATTERN, &status)
					: DRIVER(opencl.clDeviceMemAllocINTEL, opencl.context,
						 opencl.device, NULL, size, MAX_PATTERN, &status);
	} else if (model == MEMORY_SVM) {
		region.kind = REGION_SVM;
		region.pointer = DRIVER(
			clSVMAlloc, opencl.context,
			CL_MEM_READ_WRITE | (opencl.svm_is_host ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0),
			size, 0);
	} else {
		region.kind = REGION_BUFFER;
		region.buffer = DRIVER(clCreateBuffer, opencl.context, CL_MEM_READ_WRITE, size,
				       NULL, &status);
	}

	struct region *result = g_memdup2(&region, sizeof(region));
	if ((region.pointer || region.buffer) && commit(result, err)) {
		*address = (uintptr_t)region.pointer;
		return result;
	}
	opencl_release(result);
	if (size > opencl.max_allocation)
		error_set(err, ENOSPC, "the driver allocates at most %" PRIu64 " bytes at once",
			  opencl.max_allocation);
	else
		error_set(err, ENOSPC, "the device is out of memory");
	return NULL;
}

/* A GPU's driver pins the memory behind a buffer that stays mapped, and then copies by DMA. */
static cl_mem pin(void *memory, uint64_t size)
{
	cl_mem buffer =
		DRIVER(clCreateBuffer, opencl.context, CL_MEM_USE_HOST_PTR, size, memory, NULL);

	if (buffer && !DRIVER(clEnqueueMapBuffer, opencl.queue, buffer, CL_TRUE,
			      CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL)) {
		DRIVER(clReleaseMemObject, buffer);
		return NULL;
	}
	return buffer;
}

struct region *opencl_import(void *memory, uint64_t size, uint64_t *address,
			     G_GNUC_UNUSED struct error *err)
{
	struct region region = { .kind = REGION_HOST,
				 .pointer = memory,
				 .pin = opencl.is_cpu ? NULL : pin(memory, size),
				 .size = size };

	*address = (uintptr_t)memory;
	return g_memdup2(&region, sizeof(region));
}

void *opencl_pointer(const struct region *region)
{
	return region->kind == REGION_HOST || (region->kind == REGION_SVM && opencl.svm_is_host)
		       ? region->pointer
		       : NULL;
}

void opencl_release(struct region *region)
{
	sub_buffers_release(region);
	if (region->alias)
		DRIVER(clReleaseMemObject, region->alias);
	if (region->pin) {
		DRIVER(clEnqueueUnmapMemObject, opencl.queue, region->pin, region->pointer, 0, NULL,
		       NULL);
		DRIVER(clFinish, opencl.queue);
		DRIVER(clReleaseMemObject, region->pin);
	} else if (region->buffer)
		DRIVER(clReleaseMemObject, region->buffer);
	else if (region->kind == REGION_USM && region->pointer)
		DRIVER(opencl.clMemFreeINTEL, opencl.context, region->pointer);
	else if (region->kind == REGION_SVM && region->pointer)
		DRIVER_VOID(clSVMFree, opencl.context, region->pointer);
	g_free(region);
}

/* Before the lane's own thread touches memory, which spares waking one of the driver's. */
static bool drain(struct lane *lane, struct error *err)
{
	lane_report_earlier();
	if (lane->work != NO_WORK && !CHECK(clFinish, lane->queue))
		return false;
	if (lane->stopwatch && lane->work != NO_WORK)
		lane->stopwatch->host_time = clock_nanoseconds();
	lane->work = NO_WORK;
	return true;
}

bool opencl_copy(struct lane *lane, const struct copy_command *copy, struct error *err)
{
	const struct region *to = from_handle(copy->to.region);
	const struct region *from = from_handle(copy->from.region);

	/* For host memory alone, OpenCL has no call. */
	if (opencl_pointer(to) && opencl_pointer(from) &&
	    (lane->work == NO_WORK || (to->kind == REGION_HOST && from->kind == REGION_HOST)))
		return drain(lane, err) && memcpy(to->pointer + copy->to.offset,
						  from->pointer + copy->from.offset, copy->size);

	cl_event *event = stopwatch_event(lane);
	lane->work = UNMARKED_WORK;
	if (to->buffer && from->buffer)
		return CHECK(clEnqueueCopyBuffer, lane->queue, from->buffer, to->buffer,
			     copy->from.offset, copy->to.offset, copy->size, 0, NULL, event);
	if (to->buffer)
		return CHECK(clEnqueueWriteBuffer, lane->queue, to->buffer, CL_FALSE,
			     copy->to.offset, copy->size, from->pointer + copy->from.offset, 0,
			     NULL, event);
	if (from->buffer)
		return CHECK(clEnqueueReadBuffer, lane->queue, from->buffer, CL_FALSE,
			     copy->from.offset, copy->size, to->pointer + copy->to.offset, 0, NULL,
			     event);
	if (to->kind == REGION_USM || from->kind == REGION_USM)
		return CHECK(opencl.clEnqueueMemcpyINTEL, lane->queue, CL_FALSE,
			     to->pointer + copy->to.offset, from->pointer + copy->from.offset,
			     copy->size, 0, NULL, event);
	return CHECK(clEnqueueSVMMemcpy, lane->queue, CL_FALSE, to->pointer + copy->to.offset,
		     from->pointer + copy->from.offset, copy->size, 0, NULL, event);
}

static void fill_host(char *memory, const struct fill_command *fill)
{
	memcpy(memory, fill->pattern, fill->pattern_size);
	for (uint64_t done = fill->pattern_size, piece; done < fill->size; done += piece) {
		piece = MIN(MIN(done, FILL_PIECE), fill->size - done);
		memcpy(memory + done, memory, piece);
	}
}

bool opencl_fill(struct lane *lane, const struct fill_command *fill, struct error *err)
{
	const struct region *region = from_handle(fill->to.region);

	if (region->kind != REGION_HOST && !(opencl_pointer(region) && lane->work == NO_WORK)) {
		lane->work = UNMARKED_WORK;
		return fill_region(lane->queue, region, fill->to.offset, fill->size, fill->pattern,
				   fill->pattern_size, stopwatch_event(lane), err);
	}
	if (!drain(lane, err))
		return false;
	fill_host(region->pointer + fill->to.offset, fill);
	return true;
}
