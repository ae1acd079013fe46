/* Files outside the mount, named by a client. These block, so they are called off-thread. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Opens a regular file for reading. A relative path starts at the directory of `client`. */
int outside_open(pid_t client, const char *path, uint64_t *size, struct error *err);

/* A new file that takes the place of another only once it is whole. */
struct replacement {
	char *target;
	char *temporary; /* NULL once it has been renamed */
	int fd;
};

/* The replacement needs finishing even if this fails. */
bool replacement_start(struct replacement *replacement, pid_t client, const char *path,
		       struct error *err);
bool replacement_commit(struct replacement *replacement, struct error *err);

/* Removes the new file, unless it was committed. */
void replacement_finish(struct replacement *replacement);
