/*
 * Keeps splice() and sendfile() honest. Since Linux 6.5 they read even an uncached file through the
 * page cache, and only up to the size that the kernel last heard. They would get stale bytes from a
 * buffer, and none at all from a file that reports size 0. So they are made to ask, and refused,
 * upon which cat, cp and their like use read().
 */
#pragma once

#include "request.h"

void page_cache_init(struct fuse_session *fuse, const struct fuse_conn_info *connection);

/*
 * If the node is open for reading and reports no size, has the kernel believe in a large one. It
 * then passes the attributes in a reply that is under way to its caller, but does not keep them.
 */
void page_cache_report_large_size(struct node *node);

/* Fails for a read that would fill the page cache, unless it is for a private mapping. */
bool page_cache_admits(struct request *request);
