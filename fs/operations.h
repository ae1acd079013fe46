/* The FUSE operations. Each finds the node's handler, and answers. */
#pragma once

#include "async/waits.h"
#include "request.h"

void name_operations_add(struct fuse_lowlevel_ops *operations);
void file_operations_add(struct fuse_lowlevel_ops *operations);

/* Counts the lookup, so the reply must be sent, or the node forgotten. */
struct fuse_entry_param entry_parameters(struct node *node);

/* Makes `name` in the request's directory. `mode` tells a file from a directory. */
WAITS struct node *create_child(struct request *request, const char *name, mode_t mode);

/* `mask` is as for access(2). */
bool request_may(struct request *request, int mask);
