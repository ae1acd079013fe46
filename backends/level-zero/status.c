#include "level_zero.h"

#include "serve.h"

#define MEANS(name, meaning)                                                                       \
	{                                                                                          \
		ZE_RESULT_ERROR_##name, meaning                                                    \
	}

static const struct {
	ze_result_t result;
	const char *meaning;
} meanings[] = {
	MEANS(DEVICE_LOST, "the device is lost"),
	MEANS(DEVICE_REQUIRES_RESET, "the device needs a reset"),
	MEANS(OUT_OF_HOST_MEMORY, "the host is out of memory"),
	MEANS(OUT_OF_DEVICE_MEMORY, "the device is out of memory"),
	MEANS(UNSUPPORTED_SIZE, "the driver does not take this size"),
	MEANS(MODULE_BUILD_FAILURE, "the build failed"),
	MEANS(MODULE_LINK_FAILURE, "the link failed"),
	MEANS(DEPENDENCY_UNAVAILABLE, "the driver lacks its compiler or another library"),
	MEANS(UNSUPPORTED_FEATURE, "the driver lacks this feature"),
	MEANS(INVALID_ARGUMENT, "the driver does not take an argument"),
	MEANS(INVALID_NATIVE_BINARY, "the driver does not take this binary"),
	MEANS(INVALID_GLOBAL_NAME, "there is no such global"),
	MEANS(INVALID_GROUP_SIZE_DIMENSION, "the kernel cannot have this group size"),
	MEANS(INVALID_KERNEL_ARGUMENT_SIZE, "the value has the wrong size"),
};

bool check(ze_result_t result, const char *call, struct error *err)
{
	const char *meaning = "the driver failed";

	if (result == ZE_RESULT_SUCCESS)
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (meanings[i].result == result)
			meaning = meanings[i].meaning;

	bool no_room = result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
		       result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
		       result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
	error_set(err, no_room ? ENOSPC : EIO, "%s (%s gave 0x%x)", meaning, call, result);
	if (!ze.only_builds && (result == ZE_RESULT_ERROR_DEVICE_LOST ||
				result == ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET))
		serve_fault(err);
	return false;
}
