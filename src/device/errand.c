#include "device/errand.h"

#include "base/memfd.h"

bool errand_run(struct errand *errand, struct error *err)
{
	g_auto(owned_fd) chatter = memfd_holding(NULL, err);
	g_auto(owned_fd) result = memfd_holding(NULL, err);
	g_auto(owned_fd) request = memfd_holding(errand->request, err);
	const int fds[] = { chatter, chatter, result, request };

	bool succeeded = chatter >= 0 && result >= 0 && request >= 0 &&
			 child_start(&errand->child, errand->argv, errand->directory, fds,
				     G_N_ELEMENTS(fds), err) &&
			 child_wait(&errand->child, errand->seconds * G_USEC_PER_SEC, err);
	errand->result = memfd_content(result);
	errand->chatter = memfd_content(chatter);
	return succeeded;
}

void errand_finish(struct errand *errand)
{
	g_clear_pointer(&errand->result, g_bytes_unref);
	g_clear_pointer(&errand->chatter, g_bytes_unref);
}
