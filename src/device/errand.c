#include "device/errand.h"

#include "base/memfd.h"

static GSList *running; /* struct errand */

bool errand_run(struct errand *errand, struct error *err)
{
	g_auto(owned_fd) chatter = memfd_holding(NULL, err);
	g_auto(owned_fd) trace = memfd_holding(NULL, err);
	g_auto(owned_fd) result = memfd_holding(NULL, err);
	g_auto(owned_fd) request = memfd_holding(errand->request, err);
	const int fds[] = { chatter, chatter, trace, result, request };

	running = g_slist_prepend(running, errand);
	bool succeeded = chatter >= 0 && trace >= 0 && result >= 0 && request >= 0 &&
			 child_start(&errand->child, errand->argv, errand->directory, fds,
				     G_N_ELEMENTS(fds), err) &&
			 child_wait(&errand->child, errand->seconds * G_USEC_PER_SEC, err);
	running = g_slist_remove(running, errand);
	errand->result = memfd_content(result);
	errand->chatter = memfd_content(chatter);
	errand->trace = memfd_content(trace);
	return succeeded;
}

bool errands_own(pid_t thread)
{
	pid_t group = running && thread ? getpgid(thread) : -1;

	for (GSList *link = running; link; link = link->next)
		if (group > 0 && ((struct errand *)link->data)->child.pid == group)
			return true;
	return false;
}

void errand_finish(struct errand *errand)
{
	g_clear_pointer(&errand->result, g_bytes_unref);
	g_clear_pointer(&errand->chatter, g_bytes_unref);
	g_clear_pointer(&errand->trace, g_bytes_unref);
}
