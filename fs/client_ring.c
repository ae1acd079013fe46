/* Lines that come through memory shared with libxpu, in place of writes to a command file. */
#include "clients.h"

#include "base/memfd.h"
#include "base/packet.h"
#include "commands.h"

#include <sys/mman.h>
#include <sys/socket.h>

/* A program's commands come in runs, and waking up takes longer than most of them do. */
#define AWAKE_MICROSECONDS 60

/* The connection's task has a reference, and so has the one that runs lines. */
struct ring {
	struct command_ring *shared;
	struct client *client; /* NULL once it has gone */
	pid_t pid;
	struct node *node;     /* referenced */
	struct entry *entry;   /* the node's, referenced */
	struct script *script; /* NULL after a failure, until more lines come */
	uint32_t taken;
	unsigned give_ups; /* see script_watch_give_ups() */
	bool is_running, is_polled;
	bool is_on_gpu;
	struct poller poller;
};

static void ring_finish(void *data)
{
	struct ring *ring = data;

	g_clear_pointer(&ring->script, script_destroy);
	munmap(ring->shared, sizeof(*ring->shared));
	entry_unref(ring->entry);
	node_unref(ring->node);
}

static void set_polled(struct ring *ring, bool is_polled)
{
	if (is_polled != ring->is_polled)
		(is_polled ? loop_add_poller : loop_remove_poller)(&ring->poller);
	ring->is_polled = is_polled;
}

static void stay_awake(struct ring *ring)
{
	set_polled(ring, true);
	loop_spin(AWAKE_MICROSECONDS);
}

static WAITS bool feed(struct ring *ring, struct error *err)
{
	uint32_t size = atomic_load(&ring->shared->size);

	if (size > RING_TEXT_SIZE)
		return fail(err, E2BIG, "the ring holds at most %d bytes", RING_TEXT_SIZE);

	/* The client could change the text while it is being read. */
	g_autofree char *text = g_memdup2(ring->shared->text, MAX(size, 1));
	if (!ring->script)
		ring->script = node_script(ring->node, false);
	script_watch_give_ups(ring->script, &ring->give_ups);
	return script_feed(ring->script, text, size, true, ring->pid, err);
}

static WAITS void run_lines(void *data)
{
	static const struct client_reply wake_up = { REPLY_WAKE_UP };
	struct ring *ring = data;
	struct command_ring *shared = ring->shared;
	struct error err;

	if (feed(ring, &err)) {
		shared->code = 0;
	} else {
		shared->code = err.code;
		g_strlcpy(shared->error, err.text, sizeof(shared->error));
		journal_error(supervisor_journal(ring->node->context->supervisor), ring->pid, &err);
		g_clear_pointer(&ring->script, script_destroy);
	}
	ring->is_running = false;
	atomic_store(&shared->completed, ring->taken);
	if (ring->client) {
		if (atomic_load(&shared->client_asleep) &&
		    atomic_exchange(&shared->client_asleep, 0))
			packet_send(ring->client->socket.fd, &wake_up,
				    offsetof(struct client_reply, text) + 1, -1, MSG_DONTWAIT);
		stay_awake(ring);
	}
	g_rc_box_release_full(ring, ring_finish);
}

/* A ring is polled only from its last lines until the server sleeps, so an idle one is free. */
static bool poll_ring(void *data, bool before_sleep)
{
	struct ring *ring = data;

	if (before_sleep)
		atomic_store(&ring->shared->server_asleep, 1);

	uint32_t submitted = atomic_load(&ring->shared->submitted);
	bool has_lines = !ring->is_running && submitted != ring->taken;
	if (has_lines || before_sleep)
		set_polled(ring, false);
	if (has_lines) {
		if (ring->is_on_gpu)
			loop_favour_pollers();
		__builtin_prefetch(ring->shared->text);
		ring->taken = submitted;
		ring->is_running = true;
		task_start(run_lines, g_rc_box_acquire(ring));
	}
	return has_lines;
}

WAITS bool serve_ring(struct client *client, struct node *node, struct error *err)
{
	g_auto(owned_fd) fd = -1;

	if (node->type->write != stream_write || !S_ISREG(node->type->mode) ||
	    node->entry->kind == ENTRY_BUFFER || node->entry->kind == ENTRY_GRAPH)
		return fail(err, EINVAL, "expected ctl, a queue or a kernel's file");

	struct command_ring *shared = memfd_map_new(sizeof(*shared), &fd, err);
	if (!shared)
		return false;

	struct ring *ring = g_rc_box_new(struct ring);
	*ring = (struct ring){ shared,
			       client,
			       client->pid,
			       node_ref(node),
			       entry_ref(node->entry),
			       .is_on_gpu =
				       node->context->supervisor->device->info.kind != DEVICE_CPU,
			       .poller = { poll_ring, ring } };
	shared->may_spin = ring->is_on_gpu;

	bool began = client_reply(client, &(struct client_reply){ REPLY_DONE }, fd, err);
	close(g_steal_fd(&fd));
	do
		stay_awake(ring);
	while (began && client_await(client, REQUEST_GO_ON));
	set_polled(ring, false);
	ring->client = NULL;
	ring->give_ups++;
	g_rc_box_release_full(ring, ring_finish);
	return began;
}
