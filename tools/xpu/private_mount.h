/*
 * A mount that ends with this process, however that ends. A keeper in a session of its own starts
 * the server, waits for this process to close a socket, and clears everything away.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Its source in /proc/self/mounts, so that no other process takes it for a lasting one. */
#define PRIVATE_MOUNT_SOURCE "xpu-private"

struct private_mount {
	pid_t keeper; /* 0 if there is none */
	int socket;
};

/* Returns the mount point, or NULL. Comes before any thread. Needs ending even if it fails. */
char *private_mount_start(struct private_mount *mount, struct error *err);

/* Waits until nothing is left of it. */
void private_mount_end(struct private_mount *mount);
