#include "lane.h"

static void destroy_pool(void *pool)
{
	DRIVER(zeEventPoolDestroy, pool);
}

static void destroy_event(void *event)
{
	DRIVER(zeEventDestroy, event);
}

struct events *events_create(unsigned pool_size, bool timestamps)
{
	struct events events = { ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
					 (timestamps ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0),
				 pool_size, g_ptr_array_new_with_free_func(destroy_pool),
				 g_ptr_array_new_with_free_func(destroy_event), g_ptr_array_new() };

	return g_memdup2(&events, sizeof(events));
}

void events_destroy(struct events *events)
{
	g_ptr_array_unref(events->spare);
	g_ptr_array_unref(events->all);
	g_ptr_array_unref(events->pools);
	g_free(events);
}

static bool add_pool(struct events *events, struct error *err)
{
	const ze_event_pool_desc_t description = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
						   events->flags, events->pool_size };
	ze_event_pool_handle_t pool;

	if (!CHECK(zeEventPoolCreate, ze.context, &description, 1, &ze.device.handle, &pool))
		return false;
	g_ptr_array_add(events->pools, pool);
	return true;
}

ze_event_handle_t events_take(struct events *events, struct error *err)
{
	if (events->spare->len)
		return g_ptr_array_steal_index(events->spare, events->spare->len - 1);

	unsigned pool = events->all->len / events->pool_size;
	const ze_event_desc_t description = { ZE_STRUCTURE_TYPE_EVENT_DESC,
					      .index = events->all->len % events->pool_size,
					      .signal = ZE_EVENT_SCOPE_FLAG_HOST,
					      .wait = ZE_EVENT_SCOPE_FLAG_HOST };
	ze_event_handle_t event;

	if ((pool == events->pools->len && !add_pool(events, err)) ||
	    !CHECK(zeEventCreate, events->pools->pdata[pool], &description, &event))
		return NULL;
	g_ptr_array_add(events->all, event);
	return event;
}

bool events_give_back(struct events *events, ze_event_handle_t *event, struct error *err)
{
	if (!*event)
		return true;
	if (!CHECK(zeEventHostReset, *event))
		return false;
	g_ptr_array_add(events->spare, g_steal_pointer(event));
	return true;
}
