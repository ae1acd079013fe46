#include "async/subprocess.h"

#include "async/background.h"
#include "async/memory_file.h"
#include "async/task.h"
#include "base/memfd.h"

static GSList *running; /* struct subprocess */

static WAITS bool await_end(struct subprocess *subprocess, struct error *err)
{
	while (subprocess->is_worth_waiting_for && subprocess->is_worth_waiting_for(subprocess) &&
	       !task_wait_readable(subprocess->child.pidfd, G_USEC_PER_SEC))
		continue;
	return child_wait(&subprocess->child, subprocess->seconds * G_USEC_PER_SEC, err);
}

WAITS bool subprocess_run(struct subprocess *subprocess, struct error *err)
{
	size_t request_size = subprocess->request ? g_bytes_get_size(subprocess->request) : 0;
	int request = memory_file_create(subprocess->request, err);
	int chatter = memfd_holding(NULL, err), trace = memfd_holding(NULL, err),
	    result = memfd_holding(NULL, err);
	const int fds[] = { chatter, chatter, trace, result, request };

	running = g_slist_prepend(running, subprocess);
	bool succeeded = chatter >= 0 && trace >= 0 && result >= 0 && request >= 0 &&
			 (!subprocess->stopped || fail(err, EIO, "was stopped")) &&
			 child_start(&subprocess->child, subprocess->argv, subprocess->directory,
				     fds, G_N_ELEMENTS(fds), err) &&
			 await_end(subprocess, err);
	running = g_slist_remove(running, subprocess);
	if (request >= 0)
		memory_file_close(request, request_size);
	subprocess->result = memory_file_collect(result);
	subprocess->chatter = memory_file_collect(chatter);
	subprocess->trace = memory_file_collect(trace);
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
