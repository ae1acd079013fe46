/* Which files the clients hold, by their descriptors in /proc. */
#pragma once

#include "async/waits.h"
#include "request.h"

/*
 * For a flush, which comes for each copy of a descriptor: whether nobody is left to write more.
 * Those who might are the closer, the last writer, the opener, and the ancestors between them. If
 * in doubt it says no, which leaves the matter to the release.
 */
WAITS bool descriptors_are_all_closed(const struct request *request);

/* These are for a request's own thread. Whether it has a descriptor for this open file. */
WAITS bool descriptors_include(pid_t thread, const struct file *file);

/* Whether it has a file of this name, in any directory, open for reading only. */
WAITS bool descriptors_read_name(pid_t thread, const char *name);

/* Whether it has the memory file with this inode number open for reading only. */
WAITS bool descriptors_read_memory_file(pid_t thread, uint64_t ino);
