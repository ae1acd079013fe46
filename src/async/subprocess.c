#include "async/subprocess.h"

#include "async/background.h"
#include "async/task.h"
#include "base/memfd.h"

#include <sys/stat.h>

/* A memory file, and the bytes that go into it or come out. */
struct memory_file {
	int fd;
	GBytes *bytes;
	struct error *err;
};

static GSList *running; /* struct subprocess */

static WAITS bool await_end(struct subprocess *subprocess, struct error *err)
{
	while (subprocess->is_worth_waiting_for && subprocess->is_worth_waiting_for(subprocess) &&
	       !task_wait_readable(subprocess->child.pidfd, G_USEC_PER_SEC))
		continue;
	return child_wait(&subprocess->child, subprocess->seconds * G_USEC_PER_SEC, err);
}

static void fill(void *data)
{
	struct memory_file *file = data;

	file->fd = memfd_holding(file->bytes, file->err);
}

static void close_file(void *file)
{
	close(((struct memory_file *)file)->fd);
}

static void drain(void *data)
{
	struct memory_file *file = data;

	file->bytes = memfd_content(file->fd);
	close_file(file);
}

/* Closes the file, which may be -1, and returns what it held. */
static WAITS GBytes *collect(int fd)
{
	struct memory_file file = { fd };
	struct stat status;

	if (fd < 0)
		return g_bytes_new(NULL, 0);
	task_offload_sized(drain, &file, fstat(fd, &status) ? 0 : status.st_size);
	return file.bytes;
}

WAITS bool subprocess_run(struct subprocess *subprocess, struct error *err)
{
	struct memory_file request = { .bytes = subprocess->request, .err = err };
	size_t request_size = request.bytes ? g_bytes_get_size(request.bytes) : 0;

	task_offload_sized(fill, &request, request_size);

	int chatter = memfd_holding(NULL, err), trace = memfd_holding(NULL, err),
	    result = memfd_holding(NULL, err);
	const int fds[] = { chatter, chatter, trace, result, request.fd };

	running = g_slist_prepend(running, subprocess);
	bool succeeded = chatter >= 0 && trace >= 0 && result >= 0 && request.fd >= 0 &&
			 (!subprocess->stopped || fail(err, EIO, "was stopped")) &&
			 child_start(&subprocess->child, subprocess->argv, subprocess->directory,
				     fds, G_N_ELEMENTS(fds), err) &&
			 await_end(subprocess, err);
	running = g_slist_remove(running, subprocess);
	if (request.fd >= 0)
		task_offload_sized(close_file, &request, request_size);
	subprocess->result = collect(result);
	subprocess->chatter = collect(chatter);
	subprocess->trace = collect(trace);
	return succeeded;
}

void subprocess_stop(struct subprocess *subprocess)
{
	subprocess->stopped = true;
	child_kill(&subprocess->child);
}

bool subprocesses_own(pid_t thread)
{
	pid_t group = running && thread ? getpgid(thread) : -1;

	for (GSList *link = running; link; link = link->next)
		if (group > 0 && ((struct subprocess *)link->data)->child.pid == group)
			return true;
	return false;
}

void subprocess_finish(struct subprocess *subprocess)
{
	background_free_bytes(g_steal_pointer(&subprocess->result));
	background_free_bytes(g_steal_pointer(&subprocess->chatter));
	background_free_bytes(g_steal_pointer(&subprocess->trace));
}
