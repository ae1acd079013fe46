#include "command/eval/scratch.h"

/* Of the latest that were released. */
#define MOST_SEARCHED 32

struct spare {
	GList link;
	const struct queue *queue;
	struct entry *entry;   /* NULL once it has been reused */
	struct engine *engine; /* referenced */
};

static GQueue spares;

static struct entry *take(struct spare *spare)
{
	g_queue_unlink(&spares, &spare->link);
	spare->engine->pending_frees--;
	return g_steal_pointer(&spare->entry);
}

static void settle(void *data, G_GNUC_UNUSED bool succeeded)
{
	g_autofree struct spare *spare = data;

	if (spare->entry)
		entry_unref(take(spare));
	engine_unref(spare->engine);
}

void scratch_release(struct queue *queue, struct entry *entry)
{
	struct engine *engine = ((struct buffer *)entry->object)->contents.storage->engine;
	struct spare *spare = g_new(struct spare, 1);

	*spare = (struct spare){ { spare }, queue, entry, engine_ref(engine) };
	engine->pending_frees++;
	g_queue_push_head_link(&spares, &spare->link);
	queue_observe(queue, settle, spare);
}

struct entry *scratch_reuse(const struct queue *queue, uint64_t size)
{
	GList *link = spares.head;

	for (int i = 0; link && i < MOST_SEARCHED; link = link->next, i++) {
		struct spare *spare = link->data;

		if (spare->queue == queue &&
		    ((struct buffer *)spare->entry->object)->contents.size == size)
			return take(spare);
	}
	return NULL;
}
