#include "page_cache.h"

#include "caller.h"

/* The protocol of Linux 6.5. */
#define FIRST_AFFECTED_MINOR 38
/* Where no reader locks a page, which a store would wait for. */
#define FAR_OFFSET INT64_C(10000000000000)

static struct fuse_session *affected_session;

void page_cache_init(struct fuse_session *fuse, const struct fuse_conn_info *connection)
{
	if (connection->proto_minor >= FIRST_AFFECTED_MINOR)
		affected_session = fuse;
}

void page_cache_report_large_size(struct node *node)
{
	struct fuse_bufvec byte = FUSE_BUFVEC_INIT(1);

	byte.buf[0].mem = "";
	/* The kernel heeds only a size that is larger than the last. */
	if (affected_session && node->sizeless_readers)
		fuse_lowlevel_notify_store(affected_session, (uintptr_t)node,
					   FAR_OFFSET + node->large_sizes_reported++, &byte, 0);
}

bool page_cache_admits(struct request *request)
{
	/* Only a process's own read has an owner. */
	return request->owner || !affected_session ||
	       caller_maps(request->pid, request->node->ino, MAP_PRIVATE) ||
	       fail_plainly(&request->error, EINVAL);
}
