/* What kernels print: `output` has the recent part, and `output.live` all that comes after its
 * open. */
#include "types.h"

#include <poll.h>

struct live_file {
	struct follower follower;	/* first, so that it stands for the whole */
	struct fuse_pollhandle *poller; /* who is to be told of a change, or NULL */
};

/* Also takes what the worker has printed by now, and lets it go on if a follower has caught up. */
static struct printed *printed_of(const struct node *node)
{
	return &supervisor_journal(node->context->supervisor)->printed;
}

static WAITS bool show_output(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	printed_show(printed_of(node), text);
	return true;
}

static bool clear_output(struct request *request, uint64_t size)
{
	if (size)
		return fail_plainly(&request->error, EINVAL);
	printed_clear(printed_of(request->node));
	return true;
}

const struct node_type output_type = { S_IFREG | 0644, .show = show_output, .verbatim = true,
				       .truncate = clear_output, .write = discard_write };

static void wake_poller(struct follower *follower)
{
	struct live_file *live = (struct live_file *)follower;

	if (live->poller)
		fuse_lowlevel_notify_poll(live->poller);
	g_clear_pointer(&live->poller, fuse_pollhandle_destroy);
}

static bool open_live(struct request *request)
{
	struct live_file *live = request->file->state = g_new0(struct live_file, 1);

	live->follower = (struct follower){ g_byte_array_new(), wake_poller };
	printed_follow(printed_of(request->node), &live->follower);
	return true;
}

/* It never waits, so that `grep -r` and `cp -r` get past the file. */
static bool read_live(struct request *request, G_GNUC_UNUSED uint64_t offset, size_t size)
{
	GByteArray *unread = ((struct live_file *)request->file->state)->follower.unread;

	printed_of(request->node);
	if (!unread->len &&
	    !supervisor_is_open(request->node->context->supervisor, &request->error))
		return false;
	size = MIN(size, unread->len);
	request_reply_slice(request, unread->data, size, 0, size);
	g_byte_array_remove_range(unread, 0, size);
	printed_of(request->node);
	return true;
}

static unsigned poll_live(struct request *request, struct fuse_pollhandle **handle)
{
	struct live_file *live = request->file->state;

	if (live->follower.unread->len || request->node->context->supervisor->closed)
		return POLLIN | POLLRDNORM;
	if (!live->poller)
		live->poller = g_steal_pointer(handle);
	return 0;
}

static void release_live(struct file *file)
{
	struct live_file *live = file->state;

	printed_unfollow(&file->node->context->supervisor->journal.printed, &live->follower);
	printed_of(file->node);
	g_clear_pointer(&live->poller, fuse_pollhandle_destroy);
	g_byte_array_unref(live->follower.unread);
	g_free(live);
}

const struct node_type live_output_type = { S_IFREG | 0444, .open = open_live, .read = read_live,
					    .poll = poll_live, .release = release_live };
