/* The driver, its one device, and contexts. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

#define THE_DRIVER ((ze_driver_handle_t)&driver)
#define THE_DEVICE ((ze_device_handle_t)&driver.device)

const uint32_t engine_counts[GROUP_COUNT] = { 4, 1 };

/*
 * The validation layer refuses OpenCL C, whose format is Intel's own, before any driver sees it.
 * So its check of parameters stays on only in the workers that compile nothing.
 */
__attribute__((constructor)) static void let_source_pass(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "serve") != 0)
		unsetenv("ZE_ENABLE_PARAMETER_VALIDATION");
}

static ze_result_t initialize(G_GNUC_UNUSED ze_init_flags_t flags)
{
	driver.is_current = !g_strcmp0(g_getenv("XPUFS_ZE_GENERATION"), "current");
	driver.timestamp_bits = order("timestamp_bits") ? order("timestamp_bits") : 32;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
	if (list_count(count, drivers, 1))
		*drivers = THE_DRIVER;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_api_version(G_GNUC_UNUSED ze_driver_handle_t handle,
				   ze_api_version_t *version)
{
	*version = driver.is_current ? ZE_MAKE_VERSION(1, 14) : ZE_API_VERSION_1_3;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_driver_properties(G_GNUC_UNUSED ze_driver_handle_t handle,
					 ze_driver_properties_t *properties)
{
	RULE(properties->stype == ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, "wrong stype");
	properties->driverVersion = 1 + driver.is_current;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(G_GNUC_UNUSED ze_driver_handle_t handle, uint32_t *count,
				  ze_driver_extension_properties_t *extensions)
{
	static const ze_driver_extension_properties_t all[] = {
		{ ZE_GLOBAL_OFFSET_EXP_NAME, ZE_API_VERSION_1_0 },
		{ ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_API_VERSION_1_0 },
		{ ZE_MODULE_PROGRAM_EXP_NAME, ZE_API_VERSION_1_0 },
		{ MAPPING_EXTENSION, ZE_API_VERSION_1_0 },
		{ ZE_PCI_PROPERTIES_EXT_NAME, ZE_API_VERSION_1_0 },
	};

	for (uint32_t i = list_count(count, extensions, driver.is_current ? G_N_ELEMENTS(all) : 2);
	     i--;)
		extensions[i] = all[i];
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_devices(G_GNUC_UNUSED ze_driver_handle_t handle, uint32_t *count,
			       ze_device_handle_t *devices)
{
	if (list_count(count, devices, 1))
		*devices = THE_DEVICE;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_sub_devices(G_GNUC_UNUSED ze_device_handle_t handle, uint32_t *count,
				   ze_device_handle_t *devices)
{
	list_count(count, devices, 0);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(G_GNUC_UNUSED ze_device_handle_t handle,
				  ze_device_properties_t *properties)
{
	bool as_rate = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;

	RULE(as_rate || properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, "wrong stype");
	*properties = (ze_device_properties_t){
		properties->stype,
		properties->pNext,
		.type = ZE_DEVICE_TYPE_GPU,
		.maxMemAllocSize = LARGEST_PLAIN_ALLOCATION,
		.numEUsPerSubslice = g_get_num_processors(),
		.numSubslicesPerSlice = 1,
		.numSlices = 1,
		.timerResolution = as_rate ? TICKS_IN_A_MICROSECOND * G_USEC_PER_SEC
					   : 1000 / TICKS_IN_A_MICROSECOND,
		.timestampValidBits = 36,
		.kernelTimestampValidBits = driver.timestamp_bits,
		.uuid = { "xpufs test" },
		.name = "xpufs test driver",
	};
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_compute_properties(G_GNUC_UNUSED ze_device_handle_t handle,
					  ze_device_compute_properties_t *properties)
{
	RULE(properties->stype == ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES, "wrong stype");
	properties->maxTotalGroupSize = LARGEST_GROUP;
	properties->maxGroupSizeX = properties->maxGroupSizeY = LARGEST_GROUP;
	properties->maxGroupSizeZ = LARGEST_GROUP;
	properties->maxGroupCountX = properties->maxGroupCountY = UINT32_MAX;
	properties->maxGroupCountZ = UINT32_MAX;
	properties->maxSharedLocalMemory = LOCAL_MEMORY;
	properties->numSubGroupSizes = 1;
	properties->subGroupSizes[0] = SUB_GROUP;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_module_properties(G_GNUC_UNUSED ze_device_handle_t handle,
					 ze_device_module_properties_t *properties)
{
	RULE(properties->stype == ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, "wrong stype");
	properties->spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
	properties->flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_groups(G_GNUC_UNUSED ze_device_handle_t handle, uint32_t *count,
			      ze_command_queue_group_properties_t *groups)
{
	for (uint32_t i = list_count(count, groups, GROUP_COUNT); i--;) {
		RULE(groups[i].stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
		     "wrong stype");
		groups[i].flags =
			ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
			(i == COMPUTE_GROUP ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
		groups[i].maxMemoryFillPatternSize = i == COMPUTE_GROUP ? LARGEST_PATTERN : 1;
		groups[i].numQueues = engine_counts[i];
	}
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memories(G_GNUC_UNUSED ze_device_handle_t handle, uint32_t *count,
				ze_device_memory_properties_t *memories)
{
	if (list_count(count, memories, 1)) {
		RULE(memories->stype == ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, "wrong stype");
		memories->totalSize = MEMORY_SIZE;
	}
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_access(G_GNUC_UNUSED ze_device_handle_t handle,
			      ze_device_memory_access_properties_t *access)
{
	RULE(access->stype == ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES, "wrong stype");
	access->hostAllocCapabilities = access->deviceAllocCapabilities =
		access->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_external_memory(G_GNUC_UNUSED ze_device_handle_t handle,
				       ze_device_external_memory_properties_t *properties)
{
	RULE(properties->stype == ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES,
	     "wrong stype");
	properties->memoryAllocationExportTypes = properties->memoryAllocationImportTypes =
		ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pci_properties(G_GNUC_UNUSED ze_device_handle_t handle,
				      ze_pci_ext_properties_t *properties)
{
	RULE(driver.is_current, "this driver does not tell its PCI address");
	RULE(properties->stype == ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES, "wrong stype");
	properties->address = (ze_pci_address_ext_t){ 1, 0x3b, 2, 4 };
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_status(G_GNUC_UNUSED ze_device_handle_t handle)
{
	if (!driver.is_current)
		return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
	ENTER();
	return ZE_RESULT_SUCCESS;
}

static void start_runtime(void)
{
	cl_platform_id platform;

	g_setenv("OCL_ICD_VENDORS", g_getenv("XPUFS_ZE_RUNTIME"), TRUE);
	SUPPORTED(!clGetPlatformIDs(1, &platform, NULL));
	SUPPORTED(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &driver.device, NULL));
	driver.context = clCreateContext(NULL, 1, &driver.device, NULL, NULL, NULL);
	SUPPORTED(driver.context);
	output_hold();
}

static ze_result_t create_context(ze_driver_handle_t handle, const ze_context_desc_t *description,
				  uint32_t device_count, ze_device_handle_t *devices,
				  ze_context_handle_t *context)
{
	ENTER();
	RULE(description->stype == ZE_STRUCTURE_TYPE_CONTEXT_DESC, "wrong stype");
	RULE(handle == THE_DRIVER && (!device_count || *devices == THE_DEVICE), "wrong handle");
	if (!driver.context)
		start_runtime();
	*context = object_create(CONTEXT, sizeof(struct object), NULL);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t context)
{
	LOCK();
	RETIRE(CONTEXT, context);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t make_memory_resident(ze_context_handle_t context,
					G_GNUC_UNUSED ze_device_handle_t device, void *memory,
					size_t size)
{
	ENTER();
	struct allocation *allocation = allocation_at(memory);

	AS(CONTEXT, context);
	RULE(allocation && allocation == allocation_at((char *)memory + size - 1),
	     "the range is not within one allocation");
	return make_resident(allocation) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

TABLE(Global, global, table->pfnInit = initialize)

TABLE(Driver, driver, table->pfnGet = get_drivers, table->pfnGetApiVersion = get_api_version,
      table->pfnGetProperties = get_driver_properties,
      table->pfnGetExtensionProperties = get_extensions)

TABLE(Device, device, table->pfnGet = get_devices, table->pfnGetSubDevices = get_sub_devices,
      table->pfnGetProperties = get_properties,
      table->pfnGetComputeProperties = get_compute_properties,
      table->pfnGetModuleProperties = get_module_properties,
      table->pfnGetImageProperties = get_image_properties,
      table->pfnGetCommandQueueGroupProperties = get_groups,
      table->pfnGetMemoryProperties = get_memories,
      table->pfnGetMemoryAccessProperties = get_access,
      table->pfnGetExternalMemoryProperties = get_external_memory, table->pfnGetStatus = get_status,
      table->pfnPciGetPropertiesExt = get_pci_properties)

TABLE(Context, context, table->pfnCreateEx = create_context, table->pfnDestroy = destroy_context,
      table->pfnMakeMemoryResident = make_memory_resident)
