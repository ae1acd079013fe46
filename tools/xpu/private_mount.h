/*
 * A mount that ends with this process, however that ends. A keeper in a session of its own starts
 * the server, waits for this process to close a socket, and clears everything away.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* A private mount has this source in /proc/self/mounts, so that other calls do not use it. */
#define PRIVATE_MOUNT_SOURCE "xpu-private"

struct private_mount {
	pid_t keeper; /* 0 if there is none */
	int socket;
};

/* Returns the mount point, or NULL. It forks, so call it before starting any thread.
 * Call private_mount_end() even if it fails. */
char *private_mount_start(struct private_mount *mount, struct error *err);

/* Unmounts, and waits until the server and the mount point are gone. */
void private_mount_end(struct private_mount *mount);
