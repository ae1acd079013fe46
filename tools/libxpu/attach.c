#include "library.h"

#include "base/scalar_type.h"
#include "base/units.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct attached {
	struct xpu_array array;
	struct client_array type;
	uint64_t offset; /* in its first piece */
	bool has_piece;
	char name[];
};

struct xpu_attachment {
	_Atomic size_t references;
	struct connection connection;
	const struct mapper *mapper; /* NULL until it has begun */
	struct range range;
	size_t count;
	struct attached **arrays;
};

void *_Atomic level_zero_context;

void xpu_use_level_zero(void *context)
{
	level_zero_context = context;
}

static bool begin_host(struct range *range, const uint8_t *uuid)
{
	(void)uuid;
	if (!range->size)
		return true;

	void *start = mmap(NULL, range->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return fail_errno("cannot map the buffer");
	range->start = start;
	return true;
}

static char *map_host(struct range *range, uint64_t size, int fd)
{
	void *piece = mmap(range->start + range->used, size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED, fd, 0);

	return piece != MAP_FAILED || fail_errno("cannot map the buffer") ? piece : NULL;
}

static void end_host(struct range *range)
{
	if (range->start)
		munmap(range->start, range->size);
}

const struct mapper host_mapper = { XPU_HOST, begin_host, map_host, end_host };

static bool begin(struct xpu_attachment *attachment, const struct client_reply *reply)
{
	attachment->mapper = reply->memory == EXPORT_HOST   ? &host_mapper
			     : reply->memory == EXPORT_CUDA ? &cuda_mapper
							    : &level_zero_mapper;
	attachment->range.size = reply->extent;
	if (!attachment->mapper)
		return fail(ENOTSUP, "this libxpu was built without %s",
			    reply->memory == EXPORT_CUDA ? "CUDA" : "Level Zero");
	return attachment->mapper->begin(&attachment->range, reply->device);
}

static bool add_array(struct xpu_attachment *attachment, const struct client_reply *reply)
{
	struct attached **arrays =
		reallocarray(attachment->arrays, attachment->count + 1, sizeof(void *));
	size_t name_size = strlen(reply->text) + 1;

	if (!arrays)
		return fail(ENOMEM, "out of memory");
	attachment->arrays = arrays;

	struct attached *attached = allocate(sizeof(*attached) + name_size);
	if (!attached)
		return false;
	arrays[attachment->count++] = attached;
	memcpy(attached->name, reply->text, name_size);
	attached->type = reply->array;
	attached->offset = reply->offset;
	if (!attachment->mapper && !begin(attachment, reply))
		return false;

	/* NumPy wants an address even for an empty array. */
	enum xpu_memory memory = attachment->mapper->memory;
	attached->array = (struct xpu_array){ memory == XPU_HOST ? attached : NULL,
					      scalar_name(reply->array.scalar),
					      reply->array.rank,
					      attached->type.shape,
					      reply->size,
					      attached->name,
					      memory,
					      attachment->range.device };
	return true;
}

static bool add_piece(struct xpu_attachment *attachment, uint64_t size, int fd)
{
	struct range *range = &attachment->range;
	uint64_t page = sysconf(_SC_PAGESIZE);

	if (fd < 0 || !attachment->count)
		return fail(EMFILE, "this process has no room for another descriptor");
	if (size > range->size - range->used)
		return fail(EIO, "the buffer has grown meanwhile");

	struct attached *attached = attachment->arrays[attachment->count - 1];
	char *piece = attachment->mapper->map(range, size, fd);
	if (!piece)
		return false;
	if (!attached->has_piece)
		attached->array.data = piece + attached->offset;
	attached->has_piece = true;
	range->used += round_up(size, page);
	return true;
}

/* Starts with a reply that has come already. */
static bool take_replies(struct xpu_attachment *attachment, struct client_reply *reply)
{
	int fd = -1;

	for (unsigned count = 1; reply->kind != REPLY_DONE; count++) {
		bool taken = (count % REPLY_WINDOW ||
			      connection_send(&attachment->connection, REQUEST_GO_ON)) &&
			     (reply->kind == REPLY_ARRAY ? add_array(attachment, reply)
							 : add_piece(attachment, reply->size, fd));

		close_quietly(fd);
		if (!taken || !connection_receive(&attachment->connection, reply, &fd))
			return false;
	}
	return true;
}

static bool ask(struct connection *connection, const char *path, struct client_reply *reply)
{
	struct client_request request = { REQUEST_ATTACH };
	int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory >= 0 || errno != ENOTDIR) {
		bool asked =
			connection_open(connection, directory, path, &request, -1, reply, NULL);

		close_quietly(directory);
		return asked;
	}

	/* A link elsewhere may lead to the buffer. */
	char real[PATH_MAX];
	return (realpath(path, real) || fail_errno(path)) &&
	       connection_open_in_parent(connection, real, &request, -1, reply, NULL);
}

struct xpu_attachment *xpu_attach(const char *path)
{
	struct xpu_attachment *attachment = allocate(sizeof(*attachment));
	struct client_reply reply;

	if (!attachment)
		return NULL;
	attachment->references = 1;
	attachment->connection.socket = -1;
	if (ask(&attachment->connection, path, &reply) && take_replies(attachment, &reply))
		return attachment;
	connection_close(&attachment->connection, false);
	xpu_detach(attachment);
	return NULL;
}

size_t xpu_count(const struct xpu_attachment *attachment)
{
	return attachment->count;
}

const struct xpu_array *xpu_array_at(const struct xpu_attachment *attachment, size_t index)
{
	if (index < attachment->count)
		return &attachment->arrays[index]->array;
	set_error(EINVAL, "the attachment has %zu arrays", attachment->count);
	return NULL;
}

void attachment_ref(struct xpu_attachment *attachment)
{
	attachment->references++;
}

void xpu_detach(struct xpu_attachment *attachment)
{
	int reason = errno;

	if (!attachment || --attachment->references)
		return;
	/* A driver does not survive fork(). */
	if (attachment->mapper == &host_mapper ||
	    (attachment->mapper && attachment->connection.owner == getpid()))
		attachment->mapper->end(&attachment->range);
	for (size_t i = 0; i < attachment->count; i++)
		free(attachment->arrays[i]);
	free(attachment->range.allocations);
	connection_close(&attachment->connection, true);
	free(attachment->arrays);
	free(attachment);
	errno = reason;
}
