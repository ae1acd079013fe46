#include "engine/worker.h"

#include "async/child.h"
#include "async/loop.h"
#include "async/task.h"
#include "base/memfd.h"
#include "base/packet.h"
#include "engine/reports.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* Few enough that sending never blocks, whatever the worker does. */
#define MAX_CALLS_SENT 32
/* More than a socket holds. */
#define TRACE_LINES_HELD 1024
#define FOREVER (INT64_MAX / 2)

struct pending_call {
	struct call call;
	int fd;
	struct answer *answer; /* NULL if posted */
	struct waiters caller;
};

struct worker {
	struct journal *journal;
	struct child child;
	struct channel *channel;
	struct watch socket, doorbell, output, chatter, trace;
	bool is_output_paused;

	uint64_t last_call_id;
	GQueue unsent, sent; /* struct pending_call */
	int64_t last_change;
	unsigned post_count;
	struct waiters posts_done;

	struct error abandoned;	 /* code 0 until then */
	struct error last_words; /* code 0 if there were none */
	struct reports reports;
};

static bool is_under_tool;

void workers_expect_tool(void)
{
	is_under_tool = true;
	g_setenv(TOOL_VARIABLE, "1", TRUE);
}

static void send_call(struct worker *worker, struct pending_call *pending)
{
	if (!packet_send(worker->socket.fd, &pending->call, sizeof(pending->call), pending->fd,
			 MSG_DONTWAIT))
		child_kill(&worker->child);
}

static void send_calls(struct worker *worker)
{
	while (worker->unsent.length && worker->sent.length < MAX_CALLS_SENT) {
		g_queue_push_tail_link(&worker->sent, g_queue_pop_head_link(&worker->unsent));
		send_call(worker, worker->sent.tail->data);
	}
}

static void complete_call(struct worker *worker, struct pending_call *pending,
			  const struct answer *answer)
{
	if (pending->answer)
		*pending->answer = *answer;
	else if (!--worker->post_count)
		task_wake_all(&worker->posts_done);
	task_wake_all(&pending->caller);
	g_free(pending);
}

/* Takes the descriptor only for a call that asks for one. */
static void take_answer(struct worker *worker, struct answer *answer, int *fd)
{
	answer->error.text[sizeof(answer->error.text) - 1] = '\0';
	if (answer->error.code && answer->error.code != ENOSPC && answer->error.code != ENOEXEC &&
	    answer->error.code != EDQUOT && answer->error.code != EFBIG &&
	    answer->error.code != ELIBACC)
		answer->error.code = EIO;
	if (answer->id == FAULT_ID && !worker->last_words.code)
		worker->last_words = answer->error;

	for (GList *link = worker->sent.head; link; link = link->next) {
		struct pending_call *pending = link->data;

		if (pending->call.id == answer->id) {
			g_queue_delete_link(&worker->sent, link);
			worker->last_change = g_get_monotonic_time();
			answer->fd = pending->call.kind == CALL_EXPORT && !answer->error.code
					     ? g_steal_fd(fd)
					     : -1;
			complete_call(worker, pending, answer);
			return;
		}
	}
}

/* Reads without waiting. At the end of the stream it stops watching. */
static size_t read_watched(struct watch *watch, void *data, size_t size)
{
	ssize_t count = read(watch->fd, data, size);

	if (!count)
		loop_unwatch(watch);
	return MAX(count, 0);
}

static void read_answers(void *data)
{
	struct worker *worker = data;

	for (;;) {
		struct answer answer;
		g_auto(owned_fd) fd = -1;
		ssize_t size = packet_receive(worker->socket.fd, &answer, sizeof(answer), &fd, 0);

		if (!size)
			loop_unwatch(&worker->socket);
		if (size != sizeof(answer))
			break;
		take_answer(worker, &answer, &fd);
	}
	send_calls(worker);
}

static void read_doorbell(void *data)
{
	eventfd_t rings;

	eventfd_read(((struct worker *)data)->doorbell.fd, &rings);
}

/* One read empties the pipe. */
static void empty_output_pipe(struct worker *worker)
{
	char text[65536];
	size_t size = read_watched(&worker->output, text, sizeof(text));

	printed_add(&worker->journal->printed, text, size);
	reports_add_printed(&worker->reports, text, size);
}

/* While a follower is behind, the pipe is left to fill up, which makes the kernel wait. */
static void read_output(void *data)
{
	struct worker *worker = data;
	bool pauses = printed_is_backed_up(&worker->journal->printed);

	if (pauses != worker->is_output_paused)
		(pauses ? loop_unwatch : loop_watch)(&worker->output);
	worker->is_output_paused = pauses;
	if (!pauses)
		empty_output_pipe(worker);
}

static void read_chatter(void *data)
{
	struct worker *worker = data;
	char text[65536];
	size_t size = read_watched(&worker->chatter, text, sizeof(text));

	if (is_under_tool)
		fwrite(text, 1, size, stderr);
	reports_add_said(&worker->reports, text, size);
}

static void read_trace(void *data)
{
	struct worker *worker = data;
	char line[2048];
	size_t size;

	for (int i = 0;
	     i < TRACE_LINES_HELD && (size = read_watched(&worker->trace, line, sizeof(line))); i++)
		journal_add_trace(worker->journal, line, size);
}

void worker_collect(struct worker *worker)
{
	if (!worker->child.pid)
		return;
	read_output(worker);
	read_chatter(worker);
	read_trace(worker);
}

static void disconnect(struct worker *worker)
{
	loop_close_watch(&worker->socket);
	loop_close_watch(&worker->doorbell);
	loop_close_watch(&worker->output);
	loop_close_watch(&worker->chatter);
	loop_close_watch(&worker->trace);
}

/* Makes a socket pair or a pipe, watches one end and hands out the other. */
static bool connect_watch(struct watch *watch, bool both_ways, int *theirs)
{
	int ends[2];

	if (both_ways ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)
		      : pipe2(ends, O_CLOEXEC))
		return false;
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	watch->fd = ends[0];
	*theirs = ends[1];
	loop_watch(watch);
	return true;
}

static bool spawn(struct worker *worker, const struct device *device, bool traces,
		  struct error *err)
{
	const char *argv[] = { device->worker, "serve", device->driver, device->index, NULL };
	g_auto(owned_fd) output = -1, chatter = -1, trace = -1, socket = -1, channel = -1;

	worker->doorbell.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (worker->doorbell.fd < 0 || !connect_watch(&worker->socket, true, &socket) ||
	    !connect_watch(&worker->output, false, &output) ||
	    !connect_watch(&worker->chatter, false, &chatter) ||
	    !connect_watch(&worker->trace, true, &trace))
		return fail_errno(err, "cannot start a worker");
	loop_watch(&worker->doorbell);
	worker->channel = memfd_map_new(sizeof(struct channel), &channel, err);
	if (!worker->channel)
		return false;
	worker->channel->tracing = traces;

	const int fds[] = { output, chatter, trace, socket, channel, worker->doorbell.fd };
	return child_start(&worker->child, argv, "/", fds, G_N_ELEMENTS(fds), err);
}

struct worker *worker_start(const struct device *device, struct journal *journal, bool traces,
			    struct error *err)
{
	struct worker *worker = g_new0(struct worker, 1);

	worker->journal = worker->reports.journal = journal;
	worker->socket = (struct watch){ -1, read_answers, worker };
	worker->doorbell = (struct watch){ -1, read_doorbell, worker };
	worker->output = (struct watch){ -1, read_output, worker };
	worker->chatter = (struct watch){ -1, read_chatter, worker };
	worker->trace = (struct watch){ -1, read_trace, worker };
	if (!spawn(worker, device, traces, err)) {
		worker_destroy(worker);
		return NULL;
	}
	journal_note(journal, 0, "started worker %d", worker->child.pid);
	return worker;
}

WAITS void worker_await_end(struct worker *worker, struct error *cause)
{
	if (child_wait(&worker->child, FOREVER, cause))
		error_set(cause, EIO, "exited");
	read_answers(worker);
	empty_output_pipe(worker);
	read_trace(worker);
	read_chatter(worker);
	disconnect(worker);

	g_autofree char *how = g_strdup(cause->text);
	if (worker->last_words.code)
		error_set(cause, EIO, "%s", worker->last_words.text);
	else
		error_set(cause, EIO, "the worker %s", how);
	reports_explain(&worker->reports, cause);
}

void worker_kill(struct worker *worker)
{
	child_kill(&worker->child);
}

void worker_abandon(struct worker *worker, bool is_idle, const struct error *cause)
{
	struct answer answer = { .fd = -1, .error = *cause };

	worker->abandoned = *cause;
	if (is_under_tool && is_idle)
		shutdown(worker->socket.fd, SHUT_WR);
	else
		child_kill(&worker->child);
	while (worker->sent.length)
		complete_call(worker, g_queue_pop_head(&worker->sent), &answer);
	while (worker->unsent.length)
		complete_call(worker, g_queue_pop_head(&worker->unsent), &answer);
}

void worker_destroy(struct worker *worker)
{
	disconnect(worker);
	if (worker->channel)
		munmap(worker->channel, sizeof(struct channel));
	g_free(worker);
}

struct channel *worker_channel(const struct worker *worker)
{
	return worker->channel;
}

static struct pending_call *add_call(struct worker *worker, struct call call, int fd,
				     struct answer *answer)
{
	struct pending_call *pending = g_new0(struct pending_call, 1);

	call.id = ++worker->last_call_id;
	*pending = (struct pending_call){ .call = call, .fd = fd, .answer = answer };
	if (!worker_has_calls(worker))
		worker->last_change = g_get_monotonic_time();
	g_queue_push_tail(&worker->unsent, pending);
	send_calls(worker);
	return pending;
}

WAITS bool worker_call(struct worker *worker, struct call call, int fd, struct answer *answer,
		       struct error *err)
{
	answer->fd = -1;
	if (!worker->abandoned.code)
		task_wait(&add_call(worker, call, fd, answer)->caller);

	const struct error *result = worker->abandoned.code ? &worker->abandoned : &answer->error;
	if (!result->code)
		return true;
	if (answer->fd >= 0)
		close(answer->fd);
	*err = *result;
	return false;
}

void worker_post(struct worker *worker, struct call call)
{
	if (worker->abandoned.code)
		return;
	worker->post_count++;
	add_call(worker, call, -1, NULL);
}

bool worker_has_calls(const struct worker *worker)
{
	return worker->sent.length > 0;
}

int64_t worker_last_change(const struct worker *worker)
{
	return worker->last_change;
}

bool worker_has_posts(const struct worker *worker)
{
	return worker->post_count > 0;
}

WAITS void worker_await_posts(struct worker *worker, int64_t microseconds)
{
	struct error unwanted;

	if (worker->post_count)
		task_wait_cancellable_for(&worker->posts_done, microseconds, &unwanted);
}
