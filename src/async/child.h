/* Child processes. */
#pragma once

#include "async/waits.h"
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct child {
	pid_t pid; /* 0 when there is none */
	int pidfd; /* readable once it has ended */
	bool timed_out;
};

/*
 * Comes before any file is opened. A closed standard stream gets a stand-in that fails likewise, or
 * that file would take its number. SIGCHLD is no longer ignored, or children would leave no status.
 */
void process_mend_inheritance(void);

/* Returns a descriptor that is readable once the process has ended, or -1. */
int process_open(pid_t pid);

/*
 * Starts `argv` in `directory`, in a process group of its own. It reads /dev/null, and `fds` become
 * its descriptors 1, 2 and so on.
 */
bool child_start(struct child *child, const char *const *argv, const char *directory,
		 const int *fds, int fd_count, struct error *err);

/* Does nothing if there is no child. */
void child_kill(const struct child *child);

/*
 * Waits for the end, and brings it about after `microseconds`. Unless the child exited with 0,
 * fails with EIO and a phrase such as "was killed by a signal (Aborted)". One that does not die
 * within a second is left behind.
 */
WAITS bool child_wait(struct child *child, int64_t microseconds, struct error *err);
