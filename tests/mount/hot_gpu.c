/* Stands in for NVIDIA's management library. It knows one GPU, and says that it is too hot. */
#include <stdlib.h>
#include <string.h>

#define IDLE_AND_HOT 0x21

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device);
int nvmlDeviceGetCurrentClocksThrottleReasons(const void *device, unsigned long long *reasons);

static const char the_device;

int nvmlInit_v2(void)
{
	return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device)
{
	const char *known = getenv("HOT_GPU");

	*device = &the_device;
	return !known || strcmp(uuid, known) != 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const void *device, unsigned long long *reasons)
{
	*reasons = IDLE_AND_HOT;
	return device != &the_device;
}
