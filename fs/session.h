/* The connection to the kernel. */
#pragma once

#include "request.h"

/* Takes the FUSE options in `arguments`. libfuse has said why if this returns NULL. */
struct fuse_session *session_create(struct fuse_args *arguments);

/* Serves the mounted session until it is unmounted, or a signal asks for the end. */
void session_serve(struct fuse_session *fuse);
