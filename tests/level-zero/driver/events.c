/* Events, their pools, and the host's waits. */
#include "driver.h"

/* Intel's driver notices a lost device only in a wait that lasts this long. */
#define HANG_CHECK_MICROSECONDS 500000

struct event_pool {
	struct object object;
	ze_event_pool_flags_t flags;
	uint32_t count;
	bool taken[];
};

ze_result_t await(bool (*is_done)(const void *subject), const void *subject, uint64_t timeout)
{
	int64_t start = g_get_monotonic_time(), limit = (int64_t)(timeout / 1000);

	for (int64_t waited = 0; !is_done(subject); waited = g_get_monotonic_time() - start) {
		if (driver.lost && waited >= HANG_CHECK_MICROSECONDS)
			return ZE_RESULT_ERROR_DEVICE_LOST;
		if (waited >= limit)
			return ZE_RESULT_NOT_READY;
		g_cond_wait_until(&driver.changed, &driver.lock,
				  start + MIN(limit, waited + HANG_CHECK_MICROSECONDS));
	}
	return ZE_RESULT_SUCCESS;
}

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *description,
			       G_GNUC_UNUSED uint32_t device_count,
			       G_GNUC_UNUSED ze_device_handle_t *devices,
			       ze_event_pool_handle_t *handle)
{
	ENTER();
	RULE(description->stype == ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, "wrong stype");

	struct event_pool *pool =
		object_create(EVENT_POOL, sizeof(*pool) + description->count * sizeof(bool),
			      AS(CONTEXT, context));
	pool->flags = description->flags;
	pool->count = description->count;
	*handle = (ze_event_pool_handle_t)pool;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t handle)
{
	LOCK();
	RETIRE(EVENT_POOL, handle);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t create_event(ze_event_pool_handle_t pool_handle,
				const ze_event_desc_t *description, ze_event_handle_t *handle)
{
	ENTER();
	struct event_pool *pool = AS(EVENT_POOL, pool_handle);

	RULE(description->stype == ZE_STRUCTURE_TYPE_EVENT_DESC, "wrong stype");
	RULE(description->index < pool->count && !pool->taken[description->index],
	     "the index is taken, or beyond the pool");
	pool->taken[description->index] = true;

	struct event *event = object_create(EVENT, sizeof(*event), pool);
	event->pool_flags = pool->flags;
	event->index = description->index;
	event->signal_scope = description->signal;
	event->wait_scope = description->wait;
	*handle = (ze_event_handle_t)event;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_event(ze_event_handle_t handle)
{
	LOCK();
	struct event *event = AS(EVENT, handle);

	((struct event_pool *)event->object.parent)->taken[event->index] = false;
	RETIRE(EVENT, handle);
	return ZE_RESULT_SUCCESS;
}

bool event_is_signalled(const void *event)
{
	return ((const struct event *)event)->state == SIGNALLED;
}

static ze_result_t await_event(ze_event_handle_t handle, uint64_t timeout)
{
	LOCK();
	const struct event *event = AS(EVENT, handle);

	RULE(event->pool_flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, "the host cannot see the event");
	RULE(event->signal_scope & ZE_EVENT_SCOPE_FLAG_HOST,
	     "the event does not flush what the host is to read");
	RULE(event->state != UNSIGNALLED, "nothing is going to signal the event");

	ze_result_t result = await(event_is_signalled, event, timeout);
	/* An old driver has no wait for a list, and has printed by now. */
	if (!result && !driver.is_current)
		output_release();
	return result;
}

static ze_result_t reset_event(ze_event_handle_t handle)
{
	ENTER();
	struct event *event = AS(EVENT, handle);

	RULE(!event->object.uses, "the device is yet to signal the event, or to wait for it");
	event->state = UNSIGNALLED;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t query_timestamp(ze_event_handle_t handle, ze_kernel_timestamp_result_t *result)
{
	ENTER();
	const struct event *event = AS(EVENT, handle);

	RULE(event->pool_flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "the pool has no timestamps");
	result->global = result->context = event->times;
	return event->state == SIGNALLED ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

TABLE(EventPool, event_pool, table->pfnCreate = create_pool, table->pfnDestroy = destroy_pool)

TABLE(Event, event, table->pfnCreate = create_event, table->pfnDestroy = destroy_event,
      table->pfnHostSynchronize = await_event, table->pfnHostReset = reset_event,
      table->pfnQueryKernelTimestamp = query_timestamp)
