/* Level Zero's device memory, in the context that the caller has named. */
#include "library.h"

#include <level_zero/ze_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER(...) CALL_LOADED(loader, ZE_RESULT_ERROR_UNINITIALIZED, __VA_ARGS__)

#define MOST_LISTED 64

static void *loader;

static void load_loader(void)
{
	loader = dlopen("libze_loader.so.1", RTLD_LAZY);
}

/* Looks among the devices and their sub-devices, and counts those that it passes. */
static bool find_among(const ze_device_handle_t *devices, uint32_t count, const uint8_t *uuid,
		       struct range *range)
{
	for (uint32_t i = 0; i < count; i++) {
		ze_device_properties_t properties = { ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES };
		ze_device_handle_t parts[MOST_LISTED];
		uint32_t part_count = MOST_LISTED;

		range->device_handle = devices[i];
		if (!DRIVER(zeDeviceGetProperties, devices[i], &properties) &&
		    !memcmp(properties.uuid.id, uuid, UUID_SIZE))
			return true;
		range->device++;
		if (!DRIVER(zeDeviceGetSubDevices, devices[i], &part_count, parts) &&
		    find_among(parts, part_count, uuid, range))
			return true;
	}
	return false;
}

static bool begin(struct range *range, const uint8_t *uuid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	ze_driver_handle_t drivers[MOST_LISTED];
	uint32_t driver_count = MOST_LISTED;

	range->context = level_zero_context;
	if (!range->context)
		return fail(EINVAL, "Level Zero's memory belongs to a context: give yours to "
				    "xpu_use_level_zero() first");
	pthread_once(&once, load_loader);
	if (!loader || DRIVER(zeDriverGet, &driver_count, drivers))
		return fail(ENODEV, "this process has not started Level Zero");
	for (uint32_t i = 0; i < driver_count; i++) {
		ze_device_handle_t devices[MOST_LISTED];
		uint32_t count = MOST_LISTED;

		if (!DRIVER(zeDeviceGet, drivers[i], &count, devices) &&
		    find_among(devices, count, uuid, range))
			return true;
	}
	return fail(ENODEV, "this process cannot see the buffer's GPU: see ZE_AFFINITY_MASK");
}

static char *map(struct range *range, uint64_t size, int fd)
{
	const ze_external_memory_import_fd_t import = { ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
							NULL, ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
							fd };
	const ze_relaxed_allocation_limits_exp_desc_t any_size = {
		ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, &import,
		ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE
	};
	const ze_device_mem_alloc_desc_t description = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
							 &any_size };
	void **allocations =
		reallocarray(range->allocations, range->allocation_count + 1, sizeof(void *));

	if (!allocations) {
		set_error(ENOMEM, "out of memory");
		return NULL;
	}
	range->allocations = allocations;

	ze_result_t result = DRIVER(zeMemAllocDevice, range->context, &description, size, 0,
				    range->device_handle, &allocations[range->allocation_count]);
	if (!result)
		return allocations[range->allocation_count++];
	set_error(EIO, "the driver did not import the buffer (zeMemAllocDevice, 0x%x)", result);
	return NULL;
}

static void end(struct range *range)
{
	for (size_t i = 0; i < range->allocation_count; i++)
		DRIVER(zeMemFree, range->context, range->allocations[i]);
}

const struct mapper level_zero_mapper = { XPU_LEVEL_ZERO, begin, map, end };
