#include "sensor.h"

#include "base/library.h"
#include "io.h"

#include <string.h>

#define UUID_DIGITS 32

/* Their header is no part of the driver. Each gives 0 on success. */
int nvmlInit_v2(void);
int nvmlDeviceGetHandleByUUID(const char *uuid, struct sensor **device);
int nvmlDeviceGetCurrentClocksThrottleReasons(struct sensor *device, unsigned long long *reasons);

#define NVML_FUNCTIONS(F)                                                                          \
	F(nvmlInit_v2) F(nvmlDeviceGetHandleByUUID) F(nvmlDeviceGetCurrentClocksThrottleReasons)
DEFINE_LIBRARY(nvml, NVML_FUNCTIONS, "libnvidia-ml.so.1")

struct sensor *sensor_find(const char *info)
{
	g_autofree char *digits = line_after(info, "uuid: ");
	struct sensor *sensor;
	struct error ignored;

	if (!digits || strlen(digits) != UUID_DIGITS || !nvml_load(&ignored) || nvml.nvmlInit_v2())
		return NULL;

	g_autofree char *uuid = g_strdup_printf("GPU-%.8s-%.4s-%.4s-%.4s-%s", digits, digits + 8,
						digits + 12, digits + 16, digits + 20);
	return nvml.nvmlDeviceGetHandleByUUID(uuid, &sensor) ? NULL : sensor;
}

const char *sensor_read_throttling(struct sensor *sensor)
{
	/* The other bits tell of an idle GPU, or of clocks that someone has chosen. */
	enum {
		POWER_CAP = 0x4,
		SLOWDOWN = 0x8,
		SOFT_THERMAL = 0x20,
		HARD_THERMAL = 0x40,
		POWER_BRAKE = 0x80
	};
	unsigned long long reasons;

	if (!sensor || nvml.nvmlDeviceGetCurrentClocksThrottleReasons(sensor, &reasons))
		return NULL;
	return reasons & (SOFT_THERMAL | HARD_THERMAL) ? "heat"
	       : reasons & (POWER_CAP | POWER_BRAKE)   ? "power"
	       : reasons & SLOWDOWN		       ? "hardware"
						       : NULL;
}
