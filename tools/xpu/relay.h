/* Passes on what a kernel prints while it runs, from a thread, since the launch's write blocks. */
#pragma once

#include "session.h"

struct relay {
	int source, target;
	int stop; /* an eventfd */
	GThread *thread;
	uint64_t printed;   /* bytes */
	struct error error; /* the first failure to write; code 0 if there was none */
};

/* Call it before the launch, and only once in a process. If it fails there is nothing to finish. */
bool relay_start(struct relay *relay, const struct session *session, int target, struct error *err);

/* Returns once all that has been printed is written. A reader that has left is no failure. */
bool relay_finish(struct relay *relay, struct error *err);
