/* Drivers and their devices. A process loads one driver, because two can clash. */
#include "opencl.h"

#include "identity.h"
#include "textures.h"

#include <string.h>

struct opencl opencl;

static void add_library(GPtrArray *names, const char *library)
{
	/* The worker that loads it has another working directory. */
	char *name =
		strchr(library, '/') ? g_canonicalize_filename(library, NULL) : g_strdup(library);

	if (*name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, name);
	else
		g_free(name);
}

static void add_icd_file(GPtrArray *names, const char *path)
{
	g_autofree char *text = NULL;

	if (g_file_get_contents(path, &text, NULL, NULL)) {
		text[strcspn(text, "\r\n")] = '\0';
		add_library(names, g_strstrip(text));
	}
}

static void add_icd_directory(GPtrArray *names, const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	GSList *files = NULL;

	for (const char *name; directory && (name = g_dir_read_name(directory));)
		if (g_str_has_suffix(name, ".icd"))
			files = g_slist_insert_sorted(files, g_build_filename(path, name, NULL),
						      (GCompareFunc)strcmp);
	for (GSList *link = files; link; link = link->next)
		add_icd_file(names, link->data);
	g_slist_free_full(files, g_free);
}

/* Looks where the ICD loaders do. */
void opencl_drivers(GPtrArray *names)
{
	const char *vendors = g_getenv("OCL_ICD_VENDORS"), *system = g_getenv("OPENCL_VENDOR_PATH");
	const char *extra = g_getenv("OCL_ICD_FILENAMES");
	g_auto(GStrv) libraries = g_strsplit(extra ? extra : "", ":", -1);

	if (!system || !*system)
		system = "/etc/OpenCL/vendors";
	if (!vendors || !*vendors)
		vendors = system;

	if (g_str_has_suffix(vendors, ".icd")) {
		g_autofree char *installed = g_build_filename(system, vendors, NULL);

		add_icd_file(names,
			     g_file_test(installed, G_FILE_TEST_EXISTS) ? installed : vendors);
	} else if (vendors == system || g_file_test(vendors, G_FILE_TEST_IS_DIR)) {
		add_icd_directory(names, vendors);
	} else {
		add_library(names, vendors);
	}
	for (char **library = libraries; *library; library++)
		add_library(names, *library);
}

static GArray *driver_devices(const char *driver, struct error *err)
{
	cl_platform_id platforms[16];
	cl_uint platform_count = 0;

	/* ocl-icd takes a library in the first; the Khronos loader finds no directory there. */
	g_setenv("OCL_ICD_VENDORS", driver, TRUE);
	g_setenv("OCL_ICD_FILENAMES", driver, TRUE);
	if (DRIVER(clGetPlatformIDs, G_N_ELEMENTS(platforms), platforms, &platform_count) ||
	    !platform_count) {
		error_set(err, EIO, "the driver does not load, or has no platform");
		return NULL;
	}

	GArray *devices = g_array_new(FALSE, FALSE, sizeof(cl_device_id));
	for (cl_uint i = 0; i < MIN(platform_count, G_N_ELEMENTS(platforms)); i++) {
		cl_uint count = 0, known = devices->len;

		if (DRIVER(clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &count))
			continue;
		g_array_set_size(devices, known + count);
		DRIVER(clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL, count,
		       &g_array_index(devices, cl_device_id, known), NULL);
	}
	return devices;
}

/* Any whole number of up to 64 bits; 0 if the device does not tell. */
static uint64_t number(cl_device_id device, cl_device_info name)
{
	uint64_t value = 0;

	return DRIVER(clGetDeviceInfo, device, name, sizeof(value), &value, NULL) ? 0 : value;
}

static cl_platform_id platform_of(cl_device_id device)
{
	return from_handle(number(device, CL_DEVICE_PLATFORM));
}

#define READ_TEXT(name, field) DRIVER(clGetDeviceInfo, device, name, sizeof(field), field, NULL)

static void describe_memory(cl_device_id device, struct device_info *info)
{
	uint64_t svm = number(device, CL_DEVICE_SVM_CAPABILITIES);
	/* A CPU's kernels run in this very process. */
	struct memory_capabilities pointers = {
		.has_addresses = true,
		.reaches_host = svm & (info->kind == DEVICE_CPU ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER
								: CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
		.lanes_overlap = true,
		.has_slabs = true,
		.joins_read_only = true,
	};

	if (info->kind == DEVICE_CPU && pointers.reaches_host)
		pointers.exports = EXPORT_HOST;
	/* cl_mem can do none of these. Only one queue at a time may change such an object. */
	info->memory_models = 1U << MEMORY_CL_MEM;
	info->memory_capabilities[MEMORY_SVM] = info->memory_capabilities[MEMORY_USM] = pointers;
	if (svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
		info->memory_models |= 1U << MEMORY_SVM;
	if (!strstr(info->extensions, "cl_intel_unified_shared_memory"))
		return;
	info->memory_models |= 1U << MEMORY_USM;
	info->memory_capabilities[MEMORY_USM].has_shared =
		number(device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
}

static void describe_images(cl_device_id device, struct device_info *info)
{
#define MOST(name) number(device, CL_DEVICE_IMAGE##name)
	if (number(device, CL_DEVICE_IMAGE_SUPPORT))
		info_set_image_limits(
			info, &(struct image_limits){ MOST(2D_MAX_WIDTH),
						      MOST(_MAX_BUFFER_SIZE),
						      MOST(_MAX_ARRAY_SIZE),
						      { MOST(2D_MAX_WIDTH), MOST(2D_MAX_HEIGHT) },
						      { MOST(3D_MAX_WIDTH), MOST(3D_MAX_HEIGHT),
							MOST(3D_MAX_DEPTH) } });
}

static void describe_hardware(cl_device_id device, struct device_info *info)
{
	uint8_t uuid[CL_UUID_SIZE_KHR];
	cl_device_pci_bus_info_khr pci;

	if (strstr(info->extensions, "cl_khr_device_uuid") &&
	    !DRIVER(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid, NULL))
		info_add_uuid(info, uuid);
	if (strstr(info->extensions, "cl_khr_pci_bus_info") &&
	    !DRIVER(clGetDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci, NULL))
		info_add_pci_address(info, pci.pci_domain, pci.pci_bus, pci.pci_device,
				     pci.pci_function);
}

static void describe(cl_device_id device, struct device_info *info)
{
	cl_device_type type = number(device, CL_DEVICE_TYPE);
	size_t sizes[16] = { 1, 1, 1 };
	char languages[1024] = "";

	READ_TEXT(CL_DEVICE_NAME, info->name);
	READ_TEXT(CL_DEVICE_VENDOR, info->vendor);
	READ_TEXT(CL_DEVICE_VERSION, info->api_version);
	READ_TEXT(CL_DRIVER_VERSION, info->driver_version);
	READ_TEXT(CL_DEVICE_EXTENSIONS, info->extensions);
	DRIVER(clGetPlatformInfo, platform_of(device), CL_PLATFORM_NAME, sizeof(info->platform),
	       info->platform, NULL);
	info->kind = type & CL_DEVICE_TYPE_CPU	 ? DEVICE_CPU
		     : type & CL_DEVICE_TYPE_GPU ? DEVICE_GPU
						 : DEVICE_ACCELERATOR;

	describe_hardware(device, info);
	describe_memory(device, info);
	describe_images(device, info);
	info->has_global_offset = true;
	/* OpenCL 2 always has them, and has no way to ask. */
	info->has_partial_groups = g_str_has_prefix(info->api_version, "OpenCL 2.") ||
				   number(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
	info->has_fp16 = strstr(info->extensions, "cl_khr_fp16") != NULL;
	info->has_fp64 = strstr(info->extensions, "cl_khr_fp64") != NULL;
	/* CLBlast would also add up halves in halves. */
	info->product_types =
		1U << SCALAR_F32 | 1U << SCALAR_F64 | 1U << SCALAR_C64 | 1U << SCALAR_C128;
	info->has_fft = true;
	info->image_formats = 1U << IMAGE_NATIVE | 1U << IMAGE_VENDOR;
	READ_TEXT(CL_DEVICE_IL_VERSION, languages);
	if (strstr(languages, "SPIR-V"))
		info->image_formats |= 1U << IMAGE_SPIRV;
	if (number(device, CL_DEVICE_COMPILER_AVAILABLE))
		info->image_formats |= 1U << IMAGE_SOURCE;

	info->compute_units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
	info->alignment = MAX(number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, MAX_PATTERN);
	info->granularity = info->alignment;
	info->memory = number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
	info->max_allocation = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	info->local_memory = number(device, CL_DEVICE_LOCAL_MEM_SIZE);
	info->printf_buffer = number(device, CL_DEVICE_PRINTF_BUFFER_SIZE);
	info->max_group = number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
	DRIVER(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof(sizes), sizes, NULL);
	for (int axis = 0; axis < 3; axis++) {
		info->max_group_sizes[axis] = sizes[axis];
		info->max_groups[axis] = INT32_MAX;
	}
}

bool opencl_list(const char *driver, GArray *devices, struct error *err)
{
	g_autoptr(GArray) ids = driver_devices(driver, err);

	if (!ids)
		return false;
	g_array_set_size(devices, ids->len);
	for (unsigned i = 0; i < ids->len; i++)
		describe(g_array_index(ids, cl_device_id, i),
			 &g_array_index(devices, struct device_info, i));
	return ids->len || fail(err, EIO, "the driver has no device");
}

static void find_usm(cl_platform_id platform)
{
#define FIND(name) (name##_fn) DRIVER(clGetExtensionFunctionAddressForPlatform, platform, #name)
	opencl.clDeviceMemAllocINTEL = FIND(clDeviceMemAllocINTEL);
	opencl.clSharedMemAllocINTEL = FIND(clSharedMemAllocINTEL);
	opencl.clGetDeviceGlobalVariablePointerINTEL = FIND(clGetDeviceGlobalVariablePointerINTEL);
	opencl.clMemFreeINTEL = FIND(clMemFreeINTEL);
	opencl.clEnqueueMemcpyINTEL = FIND(clEnqueueMemcpyINTEL);
	opencl.clEnqueueMemFillINTEL = FIND(clEnqueueMemFillINTEL);
	opencl.clSetKernelArgMemPointerINTEL = FIND(clSetKernelArgMemPointerINTEL);
}

bool opencl_open(const char *driver, unsigned index, struct device_info *info, struct error *err)
{
	g_autoptr(GArray) ids = driver_devices(driver, err);
	cl_int status;

	if (!ids)
		return false;
	if (index >= ids->len)
		return fail(err, EIO, "the driver no longer lists this device");
	opencl.device = g_array_index(ids, cl_device_id, index);
	describe(opencl.device, info);
	opencl.is_cpu = info->kind == DEVICE_CPU;
	opencl.svm_is_host = opencl.is_cpu && info->memory_capabilities[MEMORY_SVM].reaches_host;
	opencl.is_intel_gpu = info->kind == DEVICE_GPU && g_str_has_prefix(info->platform, "Intel");
	if (opencl.is_intel_gpu)
		opencl.intel_device_id = number(opencl.device, CL_DEVICE_ID_INTEL);
	opencl.has_partial_groups = info->has_partial_groups;
	opencl.has_assertions = g_str_has_prefix(info->platform, "Intel");
	opencl.max_allocation = info->max_allocation;
	opencl.max_constant = number(opencl.device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
	if (info->memory_models & 1U << MEMORY_USM)
		find_usm(platform_of(opencl.device));

	opencl.context = DRIVER(clCreateContext, NULL, 1, &opencl.device, NULL, NULL, &status);
	if (!check(status, "clCreateContext", err))
		return false;
	opencl.queue = DRIVER(clCreateCommandQueue, opencl.context, opencl.device, 0, &status);
	return check(status, "clCreateCommandQueue", err);
}
