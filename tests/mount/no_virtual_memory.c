/* Preloaded into CUDA's worker, this makes each device one without virtual memory management. */
#include <dlfcn.h>

enum { VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102, ERROR_NOT_SUPPORTED = 801 };

/* These stand in for functions of libcuda. All but the first ignore their arguments. */
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuMemGetAllocationGranularity(void);
int cuMemAddressReserve(void);
int cuMemCreate(void);

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	int (*real)(int *, int, int) = dlsym(RTLD_NEXT, "cuDeviceGetAttribute");
	int result = real(value, attribute, device);

	if (attribute == VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
		*value = 0;
	return result;
}

int cuMemGetAllocationGranularity(void)
{
	return ERROR_NOT_SUPPORTED;
}

int cuMemAddressReserve(void)
{
	return ERROR_NOT_SUPPORTED;
}

int cuMemCreate(void)
{
	return ERROR_NOT_SUPPORTED;
}
