#include "async/subprocess.h"

#include "async/task.h"
#include "base/memfd.h"

static GSList *running; /* struct subprocess */

static bool await_end(struct subprocess *subprocess, struct error *err)
{
	while (subprocess->is_worth_waiting_for && subprocess->is_worth_waiting_for(subprocess) &&
	       !task_wait_readable(subprocess->child.pidfd, G_USEC_PER_SEC))
		continue;
	return child_wait(&subprocess->child, subprocess->seconds * G_USEC_PER_SEC, err);
}

bool subprocess_run(struct subprocess *subprocess, struct error *err)
{
	g_auto(owned_fd) chatter = memfd_holding(NULL, err);
	g_auto(owned_fd) trace = memfd_holding(NULL, err);
	g_auto(owned_fd) result = memfd_holding(NULL, err);
	g_auto(owned_fd) request = memfd_holding(subprocess->request, err);
	const int fds[] = { chatter, chatter, trace, result, request };

	running = g_slist_prepend(running, subprocess);
	bool succeeded = chatter >= 0 && trace >= 0 && result >= 0 && request >= 0 &&
			 child_start(&subprocess->child, subprocess->argv, subprocess->directory,
				     fds, G_N_ELEMENTS(fds), err) &&
			 await_end(subprocess, err);
	running = g_slist_remove(running, subprocess);
	subprocess->result = memfd_content(result);
	subprocess->chatter = memfd_content(chatter);
	subprocess->trace = memfd_content(trace);
	return succeeded;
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
	g_clear_pointer(&subprocess->result, g_bytes_unref);
	g_clear_pointer(&subprocess->chatter, g_bytes_unref);
	g_clear_pointer(&subprocess->trace, g_bytes_unref);
}
