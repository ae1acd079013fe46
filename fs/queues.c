/* `queues/` and its files. */
#include "commands.h"

#include "command/named_queue.h"
#include "types.h"

#include <poll.h>

struct drain_watch {
	struct queue *queue;
	struct fuse_pollhandle *handle;
	struct file *file;
};

static WAITS bool await_queue(struct request *request)
{
	return named_queue_await(request->entry->object, &request->error);
}

static WAITS bool read_queue(struct request *request, uint64_t offset, size_t size)
{
	if (stream_read_failure(request, offset, size))
		return true;
	if (!await_queue(request))
		return false;
	request_reply_parts(NULL, 0, request);
	return true;
}

static WAITS void notify_when_drained(void *data)
{
	g_autofree struct drain_watch *watch = data;
	struct error ignored;

	queue_await(watch->queue, &ignored);
	watch->file->is_polled = false;
	fuse_lowlevel_notify_poll(watch->handle);
	fuse_pollhandle_destroy(watch->handle);
	queue_unref(watch->queue);
	file_unref(watch->file);
}

static unsigned poll_queue(struct request *request, struct fuse_pollhandle **handle)
{
	struct queue *queue = ((struct named_queue *)request->entry->object)->queue;

	if (!queue->unfinished)
		return POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM;
	if (*handle && !request->file->is_polled) {
		struct drain_watch watch = { queue_ref(queue), g_steal_pointer(handle),
					     file_ref(request->file) };

		request->file->is_polled = true;
		task_start(notify_when_drained, g_memdup2(&watch, sizeof(watch)));
	}
	return POLLOUT | POLLWRNORM;
}

static const struct node_type queue_type = {
	COMMAND_HANDLERS,   .stored = true,	 .open = open_commands,
	.read = read_queue, .sync = await_queue, .poll = poll_queue,
};

static const struct node_type *type_of(G_GNUC_UNUSED const struct entry *entry)
{
	return &queue_type;
}

static struct node *create_queue(struct request *request, const char *name, mode_t mode)
{
	if (S_ISDIR(mode))
		return NULL;
	return folder_add(request->node, name,
			  named_queue_create(request->node->context, mode & ALLPERMS));
}

static struct entry *queues_top(struct context *context)
{
	return context->queues;
}

const struct node_type queues_type = {
	FOLDER_HANDLERS,	.top = queues_top,	 .lookup = folder_lookup,
	.create = create_queue, .remove = folder_remove, .rename = folder_rename,
};
