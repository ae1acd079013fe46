#include "engine/resource.h"

void resource_init(struct resource *resource, void (*destroy)(struct resource *resource))
{
	*resource = (struct resource){ .references = 1, .destroy = destroy };
}

void resource_ref(struct resource *resource)
{
	resource->references++;
}

void resource_unref(struct resource *resource)
{
	if (--resource->references)
		return;
	resource_copy_failures(resource, NULL);
	resource->destroy(resource);
}

bool resource_is_busy(struct use use)
{
	return use.resource->writer || (use.writes && use.resource->readers.length);
}

/* Older failures that have been reported hold back nothing that this one does not. */
void resource_hold_back(struct resource *resource, struct failure *failure)
{
	GSList **link = &resource->held_back_by;

	if (*link && (*link)->data == failure)
		return;
	*link = g_slist_prepend(*link, failure_ref(failure));
	for (link = &(*link)->next; *link && !failure->reported_at;) {
		struct failure *older = (*link)->data;

		if (!older->reported_at)
			break;
		*link = g_slist_delete_link(*link, *link);
		failure_unref(older);
	}
}

const struct failure *resource_held_back(const struct resource *resource, uint64_t time)
{
	for (GSList *link = resource->held_back_by; link; link = link->next)
		if (failure_was_unreported(link->data, time))
			return link->data;
	return NULL;
}

void resource_copy_failures(struct resource *resource, const struct resource *other)
{
	if (resource->held_back_by)
		g_slist_free_full(g_steal_pointer(&resource->held_back_by),
				  (GDestroyNotify)failure_unref);
	resource->lost = other ? other->lost : NULL;
	for (GSList *link = other ? other->held_back_by : NULL; link; link = link->next)
		resource_hold_back(resource, link->data);
}
