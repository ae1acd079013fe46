/* The directories of buffers, and buffers as ordinary files. */
#include "types.h"

#include "memory/names.h"
#include "memory/reader.h"
#include "memory/upload.h"
#include "program/program.h"

#include <string.h>

void stat_buffer_time(const struct node *node, struct stat *status)
{
	/* Older than anything, so that make makes it again. */
	if (buffer_is_lost(node->entry->object))
		status->st_mtim = (struct timespec){ 0 };
}

static void stat_buffer(const struct node *node, struct stat *status)
{
	status->st_size = (off_t)((struct buffer *)node->entry->object)->contents.size;
	stat_buffer_time(node, status);
}

static bool name_failure(struct request *request)
{
	return request->error.code == EIO
		       ? false
		       : fail_within(&request->error, "%s", request->entry->name);
}

static bool truncate_buffer(struct request *request, uint64_t size)
{
	return buffer_resize(request->entry->object, size, &request->error) ||
	       name_failure(request);
}

static bool open_buffer(struct request *request)
{
	if (request->file->flags & O_TRUNC)
		return truncate_buffer(request, 0);
	return buffer_is_whole(request->entry->object, &request->error);
}

static bool read_buffer(struct request *request, uint64_t offset, size_t size)
{
	struct file *file = request->file;

	if (!file->state)
		file->state = reader_create(request->entry->object);
	return reader_read(file->state, offset, size, request_reply_parts, request,
			   &request->error);
}

struct accepted_write {
	struct request *request;
	size_t size;
};

static void reply_early(void *data)
{
	const struct accepted_write *write = data;

	request_reply_written(write->request, write->size);
}

static bool write_buffer(struct request *request, uint64_t offset, const char *data, size_t size)
{
	struct accepted_write write = { request, size };

	/* Commands change sizes behind the kernel's back, so its idea of the end is no good. */
	return buffer_write(request->entry->object,
			    request->file->flags & O_APPEND ? AT_END : offset, data, size,
			    &(struct acceptance){ reply_early, &write }, &request->error) ||
	       name_failure(request);
}

static bool sync_buffer(struct request *request)
{
	struct buffer *buffer = request->entry->object;
	AUTO(storage)
	storage = buffer->contents.storage ? storage_ref(buffer->contents.storage) : NULL;

	return (!storage || resource_await(storage_use(storage, false), &request->error)) &&
	       buffer_is_whole(buffer, &request->error);
}

static void release_buffer(struct file *file)
{
	reader_destroy(file->state);
}

const struct node_type buffer_node_type = {
	.mode = S_IFREG,
	.stored = true,
	.stat = stat_buffer,
	.truncate = truncate_buffer,
	.open = open_buffer,
	.read = read_buffer,
	.write = write_buffer,
	.sync = sync_buffer,
	.release = release_buffer,
};

static const struct node_type buffer_folder_type;

static const struct node_type *type_of(const struct entry *entry)
{
	return entry->kind == ENTRY_BUFFER ? &buffer_node_type : &buffer_folder_type;
}

static struct node *view_node(const struct node *directory, struct entry *entry,
			      enum scalar_type scalar)
{
	struct node *node = node_create(&view_type, directory->context, entry, 1 + scalar);

	node->scalar = scalar;
	return node;
}

static struct node *find_buffer(const struct node *directory, struct entry *folder,
				const char *name)
{
	enum scalar_type scalar;
	size_t length = strlen(name);
	bool is_view = name_is_view(name, &length, &scalar);
	struct entry *entry = entry_find(folder, name, length);

	if (!entry || (is_view && entry->kind != ENTRY_BUFFER))
		return NULL;
	return is_view ? view_node(directory, entry, scalar)
		       : node_create(type_of(entry), directory->context, entry, 0);
}

static struct node *lookup_buffer(struct node *directory, const char *name,
				  G_GNUC_UNUSED struct error *err)
{
	return find_buffer(directory, directory->entry, name);
}

static struct node *create_buffer(struct request *request, const char *name, mode_t mode)
{
	struct node *directory = request->node;
	enum scalar_type scalar;
	size_t length = strlen(name);
	bool is_view = S_ISREG(mode) && name_is_view(name, &length, &scalar);
	g_autofree char *stored_name = g_strndup(name, length);

	if (!name_suits_buffer(directory->entry, stored_name, &request->error))
		return NULL;

	AUTO(node)
	node = folder_add(directory, stored_name,
			  S_ISDIR(mode)
				  ? folder_create(mode & ALLPERMS)
				  : buffer_create(directory->context->space,
						  folder_buffer_type(directory->context->space,
								     directory->entry),
						  mode & ALLPERMS));
	return is_view ? view_node(directory, node->entry, scalar) : g_steal_pointer(&node);
}

static bool rename_buffer(struct request *request, struct node *child, struct node *directory,
			  const char *name)
{
	enum scalar_type scalar;
	size_t length;

	/* To or from text is a conversion, which mv does by copying. */
	if (child->type == &view_type || name_is_view(name, &length, &scalar))
		return fail_plainly(&request->error, EXDEV);
	return folder_rename(request, child, directory, name);
}

static struct entry *buffers_top(struct context *context)
{
	return context->space->buffers;
}

static struct entry *host_top(struct context *context)
{
	return context->space->host;
}

static struct entry *shared_top(struct context *context)
{
	return context->space->shared;
}

#define BUFFER_FOLDER_HANDLERS                                                                     \
	FOLDER_HANDLERS, .lookup = lookup_buffer, .create = create_buffer,                         \
			 .remove = folder_remove, .rename = rename_buffer

static const struct node_type buffer_folder_type = { BUFFER_FOLDER_HANDLERS };
const struct node_type buffers_type = { BUFFER_FOLDER_HANDLERS, .top = buffers_top };
const struct node_type host_type = { BUFFER_FOLDER_HANDLERS, .top = host_top };
const struct node_type shared_type = { BUFFER_FOLDER_HANDLERS, .top = shared_top };

static struct node *lookup_global(struct node *directory, const char *name, struct error *err)
{
	struct program *program = directory->entry->object;

	return program_settle(program, err) ? find_buffer(directory, program->globals, name) : NULL;
}

static bool list_globals(struct node *directory, GArray *listing, struct error *err)
{
	struct program *program = directory->entry->object;

	return program_settle(program, err) &&
	       folder_list(&(struct node){ .entry = program->globals }, listing, err);
}

const struct node_type globals_type = {
	.mode = S_IFDIR | 0755,
	.awaits_build = true,
	.open = settle_program,
	.lookup = lookup_global,
	.list = list_globals,
};
