/* A worker that does one thing and ends. */
#pragma once

#include "base/child.h"

struct errand {
	const char *const *argv;
	const char *directory;
	GBytes *request; /* or NULL */
	int64_t seconds;

	struct child child; /* may be killed by another task */

	/* Set by errand_run(), also when it fails. */
	GBytes *result;
	GBytes *chatter; /* its standard output and error */
	GBytes *trace;
};

/* Waits. Fails as child_wait() does. */
bool errand_run(struct errand *errand, struct error *err);
void errand_finish(struct errand *errand);

/* Whether the thread belongs to an errand, or to something that one has started. */
bool errands_own(pid_t thread);

typedef struct errand owned_errand;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_errand, errand_finish)
