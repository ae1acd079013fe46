/* CUDA memory, in each device's primary context, which is the one that CUDA's runtime uses. */
#include "library.h"

#include <cuda.h>
#include <pthread.h>
#include <string.h>

#define DRIVER(...) CALL_LOADED(driver, CUDA_ERROR_NOT_FOUND, __VA_ARGS__)
#define CHECK(function, ...) check(DRIVER(function, __VA_ARGS__), #function)

#define MAX_DEVICES 256

static void *driver;
/* They are kept for good: the caller may use an array long before it starts the runtime. */
static _Atomic CUcontext contexts[MAX_DEVICES];

static bool check(CUresult result, const char *call)
{
	const char *meaning = NULL;

	if (result == CUDA_SUCCESS)
		return true;
	DRIVER(cuGetErrorString, result, &meaning);
	return fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ENOMEM : EIO, "%s (%s)",
		    meaning ? meaning : "an unknown error", call);
}

static void load_driver(void)
{
	driver = dlopen("libcuda.so.1", RTLD_LAZY);
}

static bool start_driver(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_driver);
	return driver ? CHECK(cuInit, 0) : fail(ENODEV, "NVIDIA's driver is not installed");
}

static bool read_uuid(int number, uint8_t *uuid)
{
	CUdevice device = 0;

	return CHECK(cuDeviceGet, &device, number) &&
	       CHECK(cuDeviceGetUuid_v2, (CUuuid *)uuid, device);
}

static bool find_device(const uint8_t *uuid, int *number)
{
	uint8_t own[UUID_SIZE];
	int count = 0;

	if (!start_driver() || !CHECK(cuDeviceGetCount, &count))
		return false;
	for (*number = 0; *number < count && *number < MAX_DEVICES; ++*number)
		if (read_uuid(*number, own) && !memcmp(own, uuid, UUID_SIZE))
			return true;
	return fail(ENODEV, "this process cannot see the buffer's GPU: see CUDA_VISIBLE_DEVICES");
}

/* After success, leave() gives the thread its own context back. */
static bool enter(int number)
{
	CUcontext context = contexts[number];
	CUdevice device = 0;

	if (!context && (!CHECK(cuDeviceGet, &device, number) ||
			 !CHECK(cuDevicePrimaryCtxRetain, &context, device)))
		return false;
	contexts[number] = context;
	return CHECK(cuCtxPushCurrent, context);
}

static bool leave(bool succeeded)
{
	int reason = errno;
	CUcontext own;

	DRIVER(cuCtxPopCurrent, &own);
	errno = reason;
	return succeeded;
}

static bool begin(struct range *range, const uint8_t *uuid)
{
	CUdeviceptr start = 0;

	if (!find_device(uuid, &range->device) || !enter(range->device) ||
	    !leave(!range->size || CHECK(cuMemAddressReserve, &start, range->size, 0, 0, 0)))
		return false;
	range->start = (char *)start; // NOLINT(performance-no-int-to-ptr)
	return true;
}

static bool map_piece(const struct range *range, uint64_t size, int fd)
{
	const CUmemAccessDesc access = { { .type = CU_MEM_LOCATION_TYPE_DEVICE,
					   .id = range->device },
					 CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
	CUdeviceptr address = (uintptr_t)range->start + range->used;
	void *descriptor = (void *)(intptr_t)fd; // NOLINT(performance-no-int-to-ptr)
	CUmemGenericAllocationHandle handle = 0;

	if (!enter(range->device))
		return false;
	if (!CHECK(cuMemImportFromShareableHandle, &handle, descriptor,
		   CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR))
		return leave(false);

	bool is_mapped = CHECK(cuMemMap, address, size, 0, handle, 0);
	bool is_usable = is_mapped && CHECK(cuMemSetAccess, address, size, &access, 1);
	int reason = errno;

	if (is_mapped && !is_usable)
		DRIVER(cuMemUnmap, address, size);
	/* The mapping keeps the memory. */
	DRIVER(cuMemRelease, handle);
	errno = reason;
	return leave(is_usable);
}

static char *map(struct range *range, uint64_t size, int fd)
{
	return map_piece(range, size, fd) ? range->start + range->used : NULL;
}

static void end(struct range *range)
{
	if (!range->start || DRIVER(cuCtxPushCurrent, contexts[range->device]))
		return;
	if (range->used) {
		DRIVER(cuCtxSynchronize);
		DRIVER(cuMemUnmap, (uintptr_t)range->start, range->used);
	}
	DRIVER(cuMemAddressFree, (uintptr_t)range->start, range->size);
	leave(true);
}

const struct mapper cuda_mapper = { XPU_CUDA, begin, map, end };

bool cuda_describe_loan(const void *data, struct lent_memory *loan)
{
	CUdeviceptr address = (uintptr_t)data, start = 0;
	unsigned type = 0;
	uint64_t can_be_lent = 0;
	int number = -1;
	CUipcMemHandle handle;

	if (!start_driver())
		return false;
	if (DRIVER(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ||
	    DRIVER(cuPointerGetAttribute, &number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) ||
	    type != CU_MEMORYTYPE_DEVICE || number < 0 || number >= MAX_DEVICES)
		return fail(EINVAL, "%p is not in a GPU's memory", data);
	if (!CHECK(cuPointerGetAttribute, &can_be_lent,
		   CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, address))
		return false;
	if (!can_be_lent)
		return fail(ENOTSUP, "only memory from cudaMalloc() can be lent: not managed or "
				     "attached memory, a stream's pool, or expandable segments");
	if (!read_uuid(number, loan->device) || !enter(number) ||
	    !leave(CHECK(cuMemGetAddressRange, &start, NULL, address) &&
		   CHECK(cuIpcGetMemHandle, &handle, start) &&
		   check(DRIVER(cuCtxSynchronize), "cuCtxSynchronize")))
		return false;
	loan->kind = EXPORT_CUDA;
	loan->offset = address - start;
	memcpy(loan->handle, &handle, sizeof(loan->handle));
	return true;
}
