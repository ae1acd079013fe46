/* Operations on open files and directories. */
#include "operations.h"

#include "base/words.h"
#include "caller.h"
#include "flock.h"
#include "memory/copy.h"
#include "page_cache.h"
#include "program_copy.h"
#include "types.h"

#include <poll.h>
#include <unistd.h>

/* The answer to copy_file_range has 32 bits, and a whole number of pages keeps the rest aligned. */
#define MAX_COPY UINT64_C(0xfffff000)

static void make_plain(void *text)
{
	text_make_plain(text);
}

/* Opens the request's node, as its file. */
static WAITS bool open_file(struct request *request, struct fuse_file_info *info)
{
	const struct node_type *type = request->node->type;
	int mode = info->flags & O_ACCMODE;
	int mask = (mode != O_WRONLY ? R_OK : 0) |
		   (mode != O_RDONLY || info->flags & O_TRUNC ? W_OK : 0);
	bool discards;

	if (!program_copy_open(request, mode == O_WRONLY, &discards) ||
	    (!discards && !request->node->created && !request_may(request, mask)))
		return false;

	struct file *file = request->file = file_create(request->node, info->flags, request->pid);
	file->discards = discards;
	if (type->open ? !type->open(request)
		       : info->flags & O_TRUNC && type->truncate && !type->truncate(request, 0))
		return false;
	if (type->show && mode != O_WRONLY) {
		file->snapshot = g_string_new(NULL);
		if (!type->show(request->node, file->snapshot, &request->error))
			return false;
		if (!type->verbatim)
			task_offload_sized(make_plain, file->snapshot, file->snapshot->len);
	}
	/* One that appends starts at the size, so it must be told the true one. */
	file->is_sizeless_reader = S_ISREG(type->mode) && (!type->stat || type == &view_type) &&
				   mode != O_WRONLY && !(info->flags & O_APPEND);
	request->node->sizeless_readers += file->is_sizeless_reader;
	page_cache_report_large_size(request->node);
	info->fh = (uintptr_t)file;
	info->direct_io = S_ISREG(type->mode);
	info->noflush = !type->flush || mode == O_RDONLY;
	if (!info->noflush)
		file->writer = file->opener_process = caller_process(request->pid);
	return true;
}

static WAITS void on_open(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (request_begin(&request, fuse, id, NULL) && open_file(&request, info) && request.fuse &&
	    !fuse_reply_open(request_claim(&request), info))
		file_ref(request.file);
}

/* A command may have made the name since the kernel looked. */
static WAITS struct node *find_or_create(struct request *request, const char *name, mode_t mode,
					 int flags)
{
	struct node *node = program_copy_create(request, name, S_IFREG | (mode & ALLPERMS));

	if (node) {
		node->created = true;
		return node;
	}
	node = node_lookup(request->node, name, &request->error);
	if (node && flags & O_EXCL) {
		node_unref(node);
		(void)fail_plainly(&request->error, EEXIST);
		return NULL;
	}
	if (node || request->error.code != ENOENT)
		return node;
	node = create_child(request, name, S_IFREG | (mode & ALLPERMS));
	if (node)
		node->created = true;
	return node;
}

static WAITS void on_create(fuse_req_t fuse, fuse_ino_t parent, const char *name, mode_t mode,
			    struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (!request_begin(&request, fuse, parent, NULL))
		return;

	struct node *node = find_or_create(&request, name, mode, info->flags);
	if (!node)
		return;
	node_unref(request.node);
	entry_unref(request.entry);
	request.node = node;
	request.entry = entry_ref(node->entry);

	bool opened = open_file(&request, info);
	node->created = false;
	if (!opened || !request.fuse)
		return;

	struct fuse_entry_param entry = entry_parameters(node);
	if (fuse_reply_create(request_claim(&request), &entry, info))
		node_forget(node_from_id(entry.ino), 1);
	else
		file_ref(request.file);
}

static WAITS void on_read(fuse_req_t fuse, fuse_ino_t id, size_t size, off_t offset,
			  struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (!request_begin(&request, fuse, id, info) || !page_cache_admits(&request))
		return;
	if (request.node->type->read)
		request.node->type->read(&request, offset, size);
	else
		read_snapshot(&request, offset, size);
}

bool read_snapshot(struct request *request, uint64_t offset, size_t size)
{
	const GString *text = request->file->snapshot;

	request_reply_slice(request, text->str, text->len, offset, size);
	return true;
}

static void note_writer(const struct request *request)
{
	struct file *file = request->file;

	if (request->pid != file->writer_thread)
		file->writer = request->pid == file->opener ? file->opener_process
							    : caller_process(request->pid);
	file->writer_thread = request->pid;
	file->writer_owner = request->owner;
}

static WAITS void on_write(fuse_req_t fuse, fuse_ino_t id, const char *data, size_t size,
			   off_t offset, struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (!request_begin(&request, fuse, id, info))
		return;
	if (request.file->discards)
		request_reply_written(&request, size);
	if (!request.node->type->write)
		return;
	/* fcntl() can change it. */
	request.file->flags = (request.file->flags & ~O_APPEND) | (info->flags & O_APPEND);
	if (request.node->type->flush)
		note_writer(&request);
	if (request.node->type->write(&request, offset, data, size))
		request.file->position = offset + size;
}

static WAITS void run_optional(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info,
			       WAITS bool (*handler)(struct request *request))
{
	g_auto(owned_request) request;

	if (request_begin(&request, fuse, id, info) && (!handler || handler(&request)))
		request_succeed(&request);
}

static WAITS void on_flush(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info)
{
	run_optional(fuse, id, info, node_from_id(id)->type->flush);
}

static WAITS void on_fsync(fuse_req_t fuse, fuse_ino_t id, G_GNUC_UNUSED int data_only,
			   struct fuse_file_info *info)
{
	run_optional(fuse, id, info, node_from_id(id)->type->sync);
}

static WAITS void on_release(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info)
{
	AUTO(file) kernels_reference = file_from_info(info);
	g_auto(owned_request) request;
	bool begun = request_begin(&request, fuse, id, info);

	fuse_reply_err(request_claim(&request), 0);
	/* A release has no caller. */
	request.pid = request.file->writer;
	if (begun && request.node->type->closed)
		request.node->type->closed(&request);
}

static WAITS void on_readdir(fuse_req_t fuse, fuse_ino_t id, size_t size, off_t offset,
			     struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (!request_begin(&request, fuse, id, info))
		return;

	GArray **listing = (GArray **)&request.file->state;
	if (!offset || !*listing) {
		GArray *fresh = node_list(request.node, &request.error);

		if (!fresh)
			return;
		listing_destroy(*listing);
		*listing = fresh;
	}

	g_autofree char *reply = g_malloc(size);
	size_t used = 0;
	for (off_t i = offset; i < (*listing)->len; i++) {
		const struct listed *listed = &g_array_index(*listing, struct listed, i);
		struct stat status = { .st_ino = listed->ino, .st_mode = listed->mode };
		size_t length = fuse_add_direntry(NULL, reply + used, size - used, listed->name,
						  &status, i + 1);

		if (length > size - used)
			break;
		used += length;
	}
	request_reply_slice(&request, reply, used, 0, used);
}

static WAITS void on_fallocate(fuse_req_t fuse, fuse_ino_t id, int mode, off_t offset, off_t length,
			       struct fuse_file_info *info)
{
	g_auto(owned_request) request;

	if (!request_begin(&request, fuse, id, info))
		return;
	if (request.node->type != &buffer_node_type || mode & ~FALLOC_FL_KEEP_SIZE) {
		request.error.code = EOPNOTSUPP;
		return;
	}

	struct buffer *buffer = request.entry->object;
	uint64_t end = offset + length;
	if (buffer_reserve(buffer, end, true, &request.error) &&
	    (mode || end <= buffer->contents.size || buffer_resize(buffer, end, &request.error)))
		request_succeed(&request);
}

static WAITS void on_copy_file_range(fuse_req_t fuse, fuse_ino_t from_id, off_t from_offset,
				     struct fuse_file_info *from_info, fuse_ino_t to_id,
				     off_t to_offset, struct fuse_file_info *to_info, size_t length,
				     G_GNUC_UNUSED int flags)
{
	AUTO(file) source = file_ref(file_from_info(from_info));
	g_auto(owned_request) request;
	uint64_t size = MIN(length, MAX_COPY);

	if (!request_begin(&request, fuse, to_id, to_info))
		return;
	/* The caller then reads and writes instead. After EOPNOTSUPP the kernel would splice. */
	if (request.node->type != &buffer_node_type ||
	    node_from_id(from_id)->type != &buffer_node_type ||
	    (source->entry == request.entry && (uint64_t)ABS(to_offset - from_offset) < size))
		request.error.code = EINVAL;
	else if (buffer_copy_range((struct position){ request.entry->object, to_offset },
				   (struct position){ source->entry->object, from_offset }, &size,
				   &request.error))
		request_reply_written(&request, size);
}

static void on_poll(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info,
		    struct fuse_pollhandle *handle)
{
	g_auto(owned_request) request;

	if (request_begin(&request, fuse, id, info))
		fuse_reply_poll(request_claim(&request),
				request.node->type->poll
					? request.node->type->poll(&request, &handle)
					: POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM);
	if (handle)
		fuse_pollhandle_destroy(handle);
}

static WAITS void on_flock(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info,
			   int operation)
{
	g_auto(owned_request) request;

	if (request_begin(&request, fuse, id, info) &&
	    flock_apply(request.file, operation, &request.error))
		request_succeed(&request);
}

/* Left to the kernel, record locks would be granted and exclude nobody. */
static void on_getlk(fuse_req_t fuse, G_GNUC_UNUSED fuse_ino_t id,
		     G_GNUC_UNUSED struct fuse_file_info *info, G_GNUC_UNUSED struct flock *lock)
{
	fuse_reply_err(fuse, ENOLCK);
}

static void on_setlk(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info,
		     struct flock *lock, G_GNUC_UNUSED int sleep)
{
	on_getlk(fuse, id, info, lock);
}

void file_operations_add(struct fuse_lowlevel_ops *operations)
{
	operations->open = CALLED_IN_TASK(on_open);
	operations->create = CALLED_IN_TASK(on_create);
	operations->read = CALLED_IN_TASK(on_read);
	operations->write = CALLED_IN_TASK(on_write);
	operations->flush = CALLED_IN_TASK(on_flush);
	operations->fsync = CALLED_IN_TASK(on_fsync);
	operations->release = CALLED_IN_TASK(on_release);
	operations->opendir = CALLED_IN_TASK(on_open);
	operations->readdir = CALLED_IN_TASK(on_readdir);
	operations->releasedir = CALLED_IN_TASK(on_release);
	operations->fallocate = CALLED_IN_TASK(on_fallocate);
	operations->copy_file_range = CALLED_IN_TASK(on_copy_file_range);
	operations->poll = on_poll;
	operations->flock = CALLED_IN_TASK(on_flock);
	operations->getlk = on_getlk;
	operations->setlk = on_setlk;
}
