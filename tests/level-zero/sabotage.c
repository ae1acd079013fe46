/*
 * Linked into a second worker, to take out what XPUFS_ZE_SABOTAGE names. The tests must then fail.
 * The linker sends the back end's calls here, and the calls of __real_ functions to the loader.
 */
#include "newer.h"

#include <glib.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define WRAP(function, ...)                                                                        \
	typeof(function) __real_##function, __wrap_##function;                                     \
	ze_result_t __wrap_##function(__VA_ARGS__)

static gboolean without(const char *part)
{
	return !g_strcmp0(g_getenv("XPUFS_ZE_SABOTAGE"), part);
}

WRAP(zeCommandListAppendBarrier, ze_command_list_handle_t list, ze_event_handle_t signal,
     uint32_t wait_count, ze_event_handle_t *waits)
{
	return !signal && without("ordering")
		       ? ZE_RESULT_SUCCESS
		       : __real_zeCommandListAppendBarrier(list, signal, wait_count, waits);
}

WRAP(zeCommandListCreateImmediate, ze_context_handle_t context, ze_device_handle_t device,
     const ze_command_queue_desc_t *description, ze_command_list_handle_t *list)
{
	ze_command_queue_desc_t changed = *description;

	if (without("ordering"))
		changed.flags &= ~QUEUE_FLAG_IN_ORDER;
	return __real_zeCommandListCreateImmediate(context, device, &changed, list);
}

WRAP(zeCommandListAppendWaitOnEvents, ze_command_list_handle_t list, uint32_t count,
     ze_event_handle_t *events)
{
	return without("waits") ? ZE_RESULT_SUCCESS
				: __real_zeCommandListAppendWaitOnEvents(list, count, events);
}

WRAP(zeEventCreate, ze_event_pool_handle_t pool, const ze_event_desc_t *description,
     ze_event_handle_t *event)
{
	ze_event_desc_t changed = *description;

	if (without("scopes"))
		changed.signal = changed.wait = 0;
	return __real_zeEventCreate(pool, &changed, event);
}

WRAP(zeEventHostReset, ze_event_handle_t event)
{
	return without("resets") ? ZE_RESULT_SUCCESS : __real_zeEventHostReset(event);
}

WRAP(zeKernelSetIndirectAccess, ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags)
{
	return without("indirection") ? ZE_RESULT_SUCCESS
				      : __real_zeKernelSetIndirectAccess(kernel, flags);
}

WRAP(zeMemFree, ze_context_handle_t context, void *memory)
{
	return without("frees") ? ZE_RESULT_SUCCESS : __real_zeMemFree(context, memory);
}
// NOLINTEND(bugprone-reserved-identifier)
