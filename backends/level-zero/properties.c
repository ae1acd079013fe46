/* What a device and its driver offer. */
#include "level_zero.h"

#include "base/units.h"
#include "identity.h"

#include <dlfcn.h>
#include <level_zero/loader/ze_loader.h>
#include <string.h>

/* The page of a discrete card's memory. */
#define GRANULARITY (64 * KIB)
/* Of memories, and of groups of engines. */
#define MOST_KINDS 16

static bool read_extensions(struct ze_device *device, struct device_info *info, struct error *err)
{
	uint32_t count = 0;

	if (!CHECK(zeDriverGetExtensionProperties, device->driver, &count, NULL))
		return false;

	g_autofree ze_driver_extension_properties_t *extensions =
		g_new0(ze_driver_extension_properties_t, count);
	if (!CHECK(zeDriverGetExtensionProperties, device->driver, &count, extensions))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const char *name = extensions[i].name;

		device->links_statically |= !strcmp(name, ZE_MODULE_PROGRAM_EXP_NAME);
		device->has_global_offset |= !strcmp(name, ZE_GLOBAL_OFFSET_EXP_NAME);
		device->relaxes_limits |= !strcmp(name, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME);
		device->maps_host |= !strcmp(name, MAPPING_EXTENSION);
		device->tells_pci_address |= !strcmp(name, ZE_PCI_PROPERTIES_EXT_NAME);
		g_strlcat(info->extensions, name, sizeof(info->extensions));
		g_strlcat(info->extensions, " ", sizeof(info->extensions));
	}
	return true;
}

static void *driver_function(const struct ze_device *device, const char *name)
{
	void *function = NULL;

	return DRIVER(zeDriverGetExtensionFunctionAddress, device->driver, name, &function)
		       ? NULL
		       : function;
}

static bool read_driver(struct ze_device *device, struct device_info *info, struct error *err)
{
	ze_driver_properties_t properties = { ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES };

	if (!CHECK(zeDriverGetApiVersion, device->driver, &device->api_version) ||
	    !CHECK(zeDriverGetProperties, device->driver, &properties) ||
	    !CHECK(zelLoaderTranslateHandle, ZEL_HANDLE_DRIVER, device->driver,
		   (void **)&device->bare_driver))
		return false;
	if (device->api_version >= IN_ORDER_VERSION)
		device->zeCommandListHostSynchronize =
			dlsym(RTLD_DEFAULT, "zeCommandListHostSynchronize");
	device->zexDriverImportExternalPointer =
		driver_function(device, "zexDriverImportExternalPointer");
	device->zexDriverReleaseImportedPointer =
		driver_function(device, "zexDriverReleaseImportedPointer");

	uint32_t version = properties.driverVersion;
	g_strlcpy(info->platform, "Level Zero", sizeof(info->platform));
	g_snprintf(info->api_version, sizeof(info->api_version), "%u.%u",
		   ZE_MAJOR_VERSION(device->api_version), ZE_MINOR_VERSION(device->api_version));
	g_snprintf(info->driver_version, sizeof(info->driver_version), "%u.%u.%u", version >> 24,
		   version >> 16 & 0xff, version & 0xffff);
	return read_extensions(device, info, err);
}

/* The first group that computes, and the first that only copies. */
static bool read_engines(struct ze_device *device, struct error *err)
{
	ze_command_queue_group_properties_t groups[MOST_KINDS];
	uint32_t count = MOST_KINDS;

	for (uint32_t i = 0; i < count; i++)
		groups[i] = (ze_command_queue_group_properties_t){
			ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
		};
	if (!CHECK(zeDeviceGetCommandQueueGroupProperties, device->handle, &count, groups))
		return false;
	for (uint32_t i = count; i--;) {
		if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
			device->compute = (struct engines){ i, groups[i].numQueues };
		else if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY)
			device->copy = (struct engines){ i, groups[i].numQueues };
	}
	return device->compute.count || fail(err, EIO, "a device has no engine that computes");
}

/* On a device of several tiles, one allocation may have a descriptor for each. */
static bool can_export(const struct ze_device *device)
{
	ze_device_external_memory_properties_t external = {
		ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES
	};
	g_autoptr(GPtrArray) tiles = LISTED(zeDeviceGetSubDevices, device->handle);

	return !tiles->len &&
	       !DRIVER(zeDeviceGetExternalMemoryProperties, device->handle, &external) &&
	       external.memoryAllocationExportTypes & external.memoryAllocationImportTypes &
		       ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
}

static bool read_memory(struct ze_device *device, struct device_info *info, struct error *err)
{
	ze_device_memory_access_properties_t access = {
		ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES
	};
	ze_device_memory_properties_t memories[MOST_KINDS];
	uint32_t count = MOST_KINDS;

	for (uint32_t i = 0; i < count; i++)
		memories[i] = (ze_device_memory_properties_t){
			ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
		};
	if (!CHECK(zeDeviceGetMemoryProperties, device->handle, &count, memories) ||
	    !CHECK(zeDeviceGetMemoryAccessProperties, device->handle, &access))
		return false;
	for (uint32_t i = 0; i < count; i++)
		device->memory += memories[i].totalSize;

	info->memory_models = 1U << MEMORY_USM;
	info->memory = device->memory;
	info->max_allocation =
		device->relaxes_limits ? device->memory : device->properties.maxMemAllocSize;
	info->alignment = MAX_PATTERN;
	info->granularity = GRANULARITY;
	info->memory_capabilities[MEMORY_USM].has_shared =
		access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;
	/* Intel's own import may give the device another address, so that only copies can use it.
	 */
	info->memory_capabilities[MEMORY_USM].reaches_host = device->maps_host;
	info->memory_capabilities[MEMORY_USM].has_addresses = true;
	info->memory_capabilities[MEMORY_USM].lanes_overlap = true;
	info->memory_capabilities[MEMORY_USM].has_slabs = true;
	info->memory_capabilities[MEMORY_USM].exports =
		can_export(device) ? EXPORT_LEVEL_ZERO : EXPORT_NONE;
	return true;
}

static bool read_compute(struct ze_device *device, struct device_info *info, struct error *err)
{
	ze_device_module_properties_t modules = { ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES };
	ze_device_compute_properties_t *limits = &device->limits;

	limits->stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
	if (!CHECK(zeDeviceGetComputeProperties, device->handle, limits) ||
	    !CHECK(zeDeviceGetModuleProperties, device->handle, &modules))
		return false;
	info->max_group = limits->maxTotalGroupSize;
	info->max_group_sizes[0] = limits->maxGroupSizeX;
	info->max_group_sizes[1] = limits->maxGroupSizeY;
	info->max_group_sizes[2] = limits->maxGroupSizeZ;
	info->max_groups[0] = limits->maxGroupCountX;
	info->max_groups[1] = limits->maxGroupCountY;
	info->max_groups[2] = limits->maxGroupCountZ;
	info->local_memory = limits->maxSharedLocalMemory;
	info->has_global_offset = device->has_global_offset;
	describe_images(device, info);
	info->has_fp16 = modules.flags & ZE_DEVICE_MODULE_FLAG_FP16;
	info->has_fp64 = device->has_fp64 = modules.flags & ZE_DEVICE_MODULE_FLAG_FP64;
	info->image_formats = 1U << IMAGE_NATIVE | 1U << IMAGE_VENDOR;
	if (modules.spirvVersionSupported)
		info->image_formats |= 1U << IMAGE_SPIRV;
	return true;
}

static bool read_identity(struct ze_device *device, struct device_info *info, struct error *err)
{
	ze_device_properties_t *properties = &device->properties;

	/* Asked in this way, timerResolution is in ticks a second. */
	properties->stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
	if (!CHECK(zeDeviceGetProperties, device->handle, properties))
		return false;
	g_snprintf(info->name, sizeof(info->name),
		   properties->flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE ? "%s, sub-device %u"
									 : "%s",
		   properties->name, properties->subdeviceId);
	g_snprintf(info->vendor, sizeof(info->vendor),
		   properties->vendorId == INTEL ? "Intel" : "0x%04x", properties->vendorId);
	info->kind = properties->type == ZE_DEVICE_TYPE_GPU   ? DEVICE_GPU
		     : properties->type == ZE_DEVICE_TYPE_CPU ? DEVICE_CPU
							      : DEVICE_ACCELERATOR;
	/* As Intel's OpenCL counts them. */
	info->compute_units = properties->numSlices * properties->numSubslicesPerSlice *
			      properties->numEUsPerSubslice;
	return true;
}

static void write_details(const struct ze_device *device, struct device_info *info)
{
	const ze_device_properties_t *properties = &device->properties;
	g_autoptr(GString) text = g_string_new(NULL);
	ze_pci_ext_properties_t pci = { ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES };
	uint32_t sub_devices = 0;

	DRIVER(zeDeviceGetSubDevices, device->handle, &sub_devices, NULL);
	info_add_uuid(info, properties->uuid.id);
	if (device->tells_pci_address && !DRIVER(zeDevicePciGetPropertiesExt, device->handle, &pci))
		info_add_pci_address(info, pci.address.domain, pci.address.bus, pci.address.device,
				     pci.address.function);
	g_string_append_printf(
		text, "pci_id: %04x:%04x\nintegrated: %s\nsub_devices: %u\n", properties->vendorId,
		properties->deviceId,
		properties->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED ? "yes" : "no", sub_devices);
	g_string_append_printf(text, "clock_mhz: %u\ncompute_engines: %u\ncopy_engines: %u\n",
			       properties->coreClockRate, device->compute.count,
			       device->copy.count);
	g_string_append_printf(text,
			       "doubles: %s\nsub_group_sizes: ", info->has_fp64 ? "yes" : "no");
	for (uint32_t i = 0; i < MIN(device->limits.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT); i++)
		g_string_append_printf(text, i ? ",%u" : "%u", device->limits.subGroupSizes[i]);
	g_string_append_printf(text, "\nhost_memory: %s\nordering: %s\n",
			       device->maps_host			? "mapped"
			       : device->zexDriverImportExternalPointer ? "pinned"
									: "copied",
			       device->zeCommandListHostSynchronize ? "in-order lists"
								    : "barriers");
	g_strlcat(info->details, text->str, sizeof(info->details));
}

bool device_examine(struct ze_device *device, struct device_info *info, struct error *err)
{
	if (!read_driver(device, info, err) || !read_identity(device, info, err) ||
	    !read_compute(device, info, err) || !read_memory(device, info, err) ||
	    !read_engines(device, err))
		return false;
	write_details(device, info);
	return true;
}
