#include "command/undo.h"

struct link_change {
	const struct queue *queue;
	struct entry *folder;
	char *name;
	struct entry *old; /* referenced; or NULL */
	struct entry *new; /* watched; or NULL */
};

struct contents_change {
	const struct queue *queue, *earlier_writer;
	struct entry *changed; /* watched */
	struct entry *old;     /* a buffer with no name, which holds the old contents */
};

static bool is_only_written_by(const struct entry *entry, const struct queue *queue)
{
	return entry->references && ((struct buffer *)entry->object)->sole_writer == queue;
}

static void set_name(struct entry *folder, const char *name, struct entry *entry)
{
	if (entry)
		entry_link(folder, name, entry);
	else
		entry_remove(entry_child(folder, name));
}

static void settle_link(void *data, bool succeeded)
{
	g_autofree struct link_change *change = data;

	if (!succeeded && !change->folder->removed &&
	    entry_child(change->folder, change->name) == change->new &&
	    (!change->new || is_only_written_by(change->new, change->queue)))
		set_name(change->folder, change->name, change->old);
	if (change->new)
		entry_unwatch(change->new);
	entry_unref(change->old);
	entry_unref(change->folder);
	g_free(change->name);
}

/* A fault cannot tell which commands of a batch ran. That matters for buffers that outlive it. */
static void mark_place(struct queue *queue, const struct entry *entry)
{
	if (entry && !((struct buffer *)entry->object)->type->ends_with_engine)
		batch_close(queue->last);
}

void undoable_link(struct queue *queue, struct entry *folder, const char *name, struct entry *entry)
{
	struct entry *old = entry_child(folder, name);

	g_assert(!queue->failure && (old || entry));
	if (!queue->last) {
		set_name(folder, name, entry);
		return;
	}

	struct link_change change = { queue, entry_ref(folder), g_strdup(name),
				      old ? entry_ref(old) : NULL,
				      entry ? entry_watch(entry) : NULL };
	mark_place(queue, entry ? entry : old);
	set_name(folder, change.name, entry);
	if (entry)
		((struct buffer *)entry->object)->sole_writer = queue;
	queue_observe(queue, settle_link, g_memdup2(&change, sizeof(change)));
}

static void settle_contents(void *data, bool succeeded)
{
	g_autofree struct contents_change *change = data;

	if (!succeeded && is_only_written_by(change->changed, change->queue)) {
		struct buffer *buffer = change->changed->object;

		buffer_swap(buffer, change->old->object);
		buffer->sole_writer = change->earlier_writer;
	}
	entry_unwatch(change->changed);
	entry_unref(change->old);
}

void undoable_replace(struct queue *queue, struct buffer *buffer, struct buffer *other)
{
	struct contents_change change = { queue, buffer->sole_writer, entry_watch(buffer->entry),
					  entry_ref(other->entry) };

	g_assert(!queue->failure);
	buffer_swap(buffer, other);
	buffer->sole_writer = queue;
	queue_observe(queue, settle_contents, g_memdup2(&change, sizeof(change)));
}
