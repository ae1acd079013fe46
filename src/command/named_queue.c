#include "command/named_queue.h"

static void named_queue_destroy(void *data)
{
	struct named_queue *named = data;
	GPtrArray *unnamed = named->context->unnamed_queues;

	for (unsigned i = unnamed->len; i--;)
		if (!((struct queue *)unnamed->pdata[i])->unfinished)
			g_ptr_array_remove_index_fast(unnamed, i);
	if (named->queue->unfinished)
		g_ptr_array_add(unnamed, queue_ref(named->queue));
	queue_unref(named->queue);
	g_free(named->unreported);
	g_free(named);
}

struct entry *named_queue_create(struct context *context, mode_t permissions)
{
	struct named_queue *named = g_new0(struct named_queue, 1);

	named->context = context;
	named->queue = queue_create();
	return entry_create(ENTRY_QUEUE, permissions, named, named_queue_destroy);
}

struct queue *named_queue_current(struct named_queue *named)
{
	if (named->queue->error) {
		if (!named->unreported)
			named->unreported = g_memdup2(named->queue->error, sizeof(struct error));
		queue_unref(named->queue);
		named->queue = queue_create();
	}
	return named->queue;
}

bool named_queue_await(struct named_queue *named, struct error *err)
{
	if (!queue_await(named->queue, err) && !task_is_wanted(err))
		return false;
	named_queue_current(named);

	g_autofree struct error *failure = g_steal_pointer(&named->unreported);
	if (failure)
		*err = *failure;
	return !failure;
}

bool named_queues_await(struct context *context, struct error *err)
{
	g_autoptr(GPtrArray) entries = entry_list(context->queues);
	AUTO(queue) all = queue_create();

	for (unsigned i = 0; i < entries->len; i++)
		entry_ref(entries->pdata[i]);
	g_ptr_array_set_free_func(entries, (GDestroyNotify)entry_unref);
	named_queues_precede(context, all);
	if (!queue_await(all, err) && !task_is_wanted(err))
		return false;

	for (unsigned i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		struct named_queue *named = entry->object;

		named_queue_current(named);
		if (named->unreported && !named_queue_await(named, err))
			return fail_within(err, "queues/%s", entry->name);
	}
	return true;
}

void named_queues_precede(struct context *context, struct queue *queue)
{
	g_autoptr(GPtrArray) entries = entry_list(context->queues);

	for (unsigned i = 0; i < entries->len; i++)
		queue_follow(
			queue,
			((struct named_queue *)((struct entry *)entries->pdata[i])->object)->queue);
	for (unsigned i = 0; i < context->unnamed_queues->len; i++)
		queue_follow(queue, context->unnamed_queues->pdata[i]);
}
