/* Files outside the mount, named by a client. These block, so they are called off-thread. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Opens a regular file for reading. A relative path starts at the directory of `client`. */
int outside_open(pid_t client, const char *path, uint64_t *size, struct error *err);

/*
 * A string that is the same for all paths that name one file, or would create it, and that stays so
 * when the file is replaced. Hard links have different keys. NULL if no regular file can be there.
 */
char *outside_key(pid_t client, const char *path);

/*
 * A new file that takes the place of another only once it is whole. It gets the permissions of the
 * old one, and its owner and group where that is allowed.
 */
struct replacement {
	char *target;
	char *key;	 /* see outside_key(); set if replacement_start() succeeds */
	char *temporary; /* NULL once it has been renamed */
	int fd;
};

/* The replacement needs finishing even if this fails. */
bool replacement_start(struct replacement *replacement, pid_t client, const char *path,
		       struct error *err);
bool replacement_commit(struct replacement *replacement, struct error *err);

/* Removes the new file, unless it was committed. */
void replacement_finish(struct replacement *replacement);
