/* What /proc tells of the process behind a request. `thread` is the request's PID. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether it is one of the server's own threads. */
bool caller_is_server(pid_t thread);

/* Its process, or `thread` itself if that cannot be told. */
pid_t caller_process(pid_t thread);

/* False if all that interrupted it is a signal such as SIGCHLD, which can wait. */
bool caller_has_urgent_signal(pid_t thread);

/* Whether it is closing its files because a signal has killed it. */
bool caller_was_killed(pid_t thread);

/* Whether it has a private mapping of a file with this inode number, or that cannot be told. */
bool caller_maps(pid_t thread, uint64_t ino);

/* Whether it still has a descriptor for the open file with this inode number and position. */
bool caller_still_holds(pid_t thread, uint64_t ino, uint64_t position);
