#include "driver.h"

#include "grid.h"
#include "identity.h"

#include <stdlib.h>
#include <string.h>

/* What cudaMalloc promises, and so what kernels assume. */
#define ALIGNMENT 256

/* For a compiler on a machine with no device. */
#define ASSUMED_ARCHITECTURE 90
/* CUDA 13 builds for nothing older. */
#define OLDEST_FOR_CUDA_13 75
#define FIRST_WITH_BF16 80

struct cuda cuda;

/*
 * When many threads fail an assertion, the driver prints it only as the context ends, which is lost
 * anyway. Whoever else meets a failure meanwhile waits here, or it would end the process too soon.
 */
static void let_assertions_print(CUresult result)
{
	static GMutex lock;
	static bool has_ended;

	g_mutex_lock(&lock);
	if (result == CUDA_ERROR_ASSERT && !has_ended) {
		has_ended = true;
		DRIVER(cuDevicePrimaryCtxReset, cuda.device);
	}
	g_mutex_unlock(&lock);
}

bool check(CUresult result, const char *call, struct error *err)
{
	const char *name = "an unknown error", *meaning = "";

	if (result == CUDA_SUCCESS)
		return true;
	let_assertions_print(result);
	DRIVER_FUNCTION(cuGetErrorName)(result, &name);
	DRIVER_FUNCTION(cuGetErrorString)(result, &meaning);
	return fail(err, result == CUDA_ERROR_OUT_OF_MEMORY ? ENOSPC : EIO, "%s (%s, %s)",
		    meaning ? meaning : "", name ? name : "an unknown error", call);
}

void cuda_drivers(GPtrArray *names)
{
	if (driver_load())
		g_ptr_array_add(names, g_strdup("CUDA"));
}

static bool start_driver(struct error *err)
{
	return (driver_load() || fail(err, EIO, "NVIDIA's driver is not installed")) &&
	       CHECK(cuInit, 0);
}

unsigned attribute(CUdevice device, CUdevice_attribute name)
{
	int value = 0;

	DRIVER(cuDeviceGetAttribute, &value, name, device);
	return value;
}

static unsigned architecture(CUdevice device)
{
	return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
	       attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

/* 0 without virtual memory management, which some virtual GPUs lack. */
static size_t granule_size(CUdevice device)
{
	CUmemAllocationProp properties = device_memory(device);
	size_t size = 0;

	if (!attribute(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ||
	    DRIVER(cuMemGetAllocationGranularity, &size, &properties,
		   CU_MEM_ALLOC_GRANULARITY_MINIMUM))
		return 0;
	return size;
}

static void describe_hardware(CUdevice device, struct device_info *info)
{
	CUuuid uuid;

	/* In CUDA 12, only the second version tells one MIG instance from another. */
	if (!DRIVER(cuDeviceGetUuid_v2, &uuid, device))
		info_add_uuid(info, (const uint8_t *)uuid.bytes);
	info_add_pci_address(info, attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
			     attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
			     attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
}

static unsigned number_after(const char *text, char separator)
{
	return strchr(text, separator) ? strtoul(strchr(text, separator) + 1, NULL, 10) : 0;
}

/* A driver loads no code from a later major version of the toolkit. */
static void suit_toolkit(const struct device_info *info)
{
	unsigned major = number_after(info->driver_version, ' ');

	toolkit_prefer_up_to(
		number_after(info->api_version, '_') < OLDEST_FOR_CUDA_13 ? MIN(major, 12) : major);
}

static void describe_compilers(struct device_info *info)
{
	suit_toolkit(info);

	g_autofree char *nvrtc = toolkit_library_path("nvrtc"),
			*nvcc = toolkit_program_path("nvcc");
	g_snprintf(info->compilers, sizeof(info->compilers), "%s%s%s", nvrtc ? nvrtc : "",
		   nvrtc && nvcc ? ", " : "", nvcc ? nvcc : "");
}

static bool describe(int index, CUdevice *device, struct device_info *info, struct error *err)
{
	size_t memory = 0;
	int version = 0;

	if (!CHECK(cuDeviceGet, device, index) || !CHECK(cuDeviceTotalMem, &memory, *device) ||
	    !CHECK(cuDriverGetVersion, &version))
		return false;

	size_t granule = granule_size(*device);
	bool exports = granule && device_memory(*device).requestedHandleTypes;
	*info = (struct device_info){
		.vendor = "NVIDIA",
		.platform = "CUDA",
		.kind = DEVICE_GPU,
		.memory_models = 1U << MEMORY_CUDA,
		.image_formats = CUDA_FORMATS,
		.compute_units = attribute(*device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
		.alignment = ALIGNMENT,
		.granularity = granule ? granule : ALIGNMENT,
		.max_group = attribute(*device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
		.resident_items =
			attribute(*device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
		.memory = memory,
		.max_allocation = memory,
		.local_memory =
			attribute(*device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
		.printf_buffer = 1 << 20, /* the documented default, since asking takes a context */
		.has_fp16 = true,
		.has_fp64 = true,
		.warp_size = attribute(*device, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
		.splits_products = true,
		.product_types = 1U << SCALAR_F16 |
				 (architecture(*device) >= FIRST_WITH_BF16) << SCALAR_BF16 |
				 1U << SCALAR_F32 | 1U << SCALAR_F64 | 1U << SCALAR_C64 |
				 1U << SCALAR_C128,
		.has_fft = true,
		.has_real_fft = true,
		.builds_apart = true,
		.has_templates = true,
		.has_dynamic_shared = true,
	};
	info->memory_capabilities[MEMORY_CUDA] = (struct memory_capabilities){
		.has_addresses = true,
		.reaches_host = attribute(*device, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED),
		.lanes_overlap = true,
		.grows = granule > 0,
		.has_slabs = true,
		.faults_past_end = granule > 0,
		.exports = exports ? EXPORT_CUDA : EXPORT_NONE,
		.exports_any = exports,
		.joins_read_only = true,
	};
	describe_hardware(*device, info);
	describe_textures(*device, info);
	describe_grids(*device, info);
	for (int axis = 0; axis < 3; axis++) {
		info->max_group_sizes[axis] =
			attribute(*device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
		info->max_groups[axis] =
			attribute(*device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
	}
	g_snprintf(info->api_version, sizeof(info->api_version), "sm_%u", architecture(*device));
	g_snprintf(info->driver_version, sizeof(info->driver_version), "CUDA %d.%d", version / 1000,
		   version % 1000 / 10);
	describe_compilers(info);
	return CHECK(cuDeviceGetName, info->name, sizeof(info->name), *device);
}

bool cuda_list(G_GNUC_UNUSED const char *driver, GArray *devices, struct error *err)
{
	CUdevice device;
	int count;

	if (!start_driver(err) || !CHECK(cuDeviceGetCount, &count))
		return false;
	g_array_set_size(devices, count);
	for (int i = 0; i < count; i++) {
		struct device_info *info = &g_array_index(devices, struct device_info, i);

		if (!describe(i, &device, info, err)) {
			*info = (struct device_info){ 0 };
			g_strlcpy(info->details, err->text, sizeof(info->details));
		}
	}
	return true;
}

bool cuda_open(G_GNUC_UNUSED const char *driver, unsigned index, struct device_info *info,
	       struct error *err)
{
	if (!start_driver(err) || !describe((int)index, &cuda.device, info, err) ||
	    !CHECK(cuDevicePrimaryCtxRetain, &cuda.context, cuda.device))
		return false;
	cuda.architecture = architecture(cuda.device);
	cuda.granule = granule_size(cuda.device);
	cuda.local_memory = info->local_memory;
	enter_context();
	return true;
}

void cuda_close(void)
{
	enter_context();
	DRIVER_FUNCTION(cuCtxSynchronize)();
	context_give_up();
}

void cuda_open_compiler(unsigned index, const struct device_info *info)
{
	struct device_info found = { 0 };
	struct error ignored;

	if (!*info->api_version && start_driver(&ignored) &&
	    describe((int)index, &cuda.device, &found, &ignored))
		info = &found;
	cuda.index = (int)index;
	cuda.is_assumed = !*info->api_version;
	cuda.architecture =
		cuda.is_assumed ? ASSUMED_ARCHITECTURE : number_after(info->api_version, '_');
	cuda.local_memory = info->local_memory;
	cuda.resident_threads = info->resident_items;
	if (!cuda.is_assumed)
		suit_toolkit(info);
}

bool context_borrow(struct error *err)
{
	if (!start_driver(err) || !CHECK(cuDeviceGet, &cuda.device, cuda.index) ||
	    !CHECK(cuDevicePrimaryCtxRetain, &cuda.context, cuda.device))
		return false;
	enter_context();
	return true;
}

void context_give_up(void)
{
	DRIVER(cuDevicePrimaryCtxRelease, cuda.device);
}

bool device_admits_several(void)
{
	struct error ignored;

	return start_driver(&ignored) && !DRIVER(cuDeviceGet, &cuda.device, cuda.index) &&
	       attribute(cuda.device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_DEFAULT;
}
