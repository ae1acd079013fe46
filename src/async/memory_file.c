#include "async/memory_file.h"

#include "async/task.h"
#include "base/memfd.h"

#include <sys/stat.h>

/* A memory file, and the bytes that go into it or come out. */
struct memory_file {
	int fd;
	GBytes *bytes;
	struct error *err;
};

static void fill(void *data)
{
	struct memory_file *file = data;

	file->fd = memfd_holding(file->bytes, file->err);
}

static void close_file(void *file)
{
	close(((struct memory_file *)file)->fd);
}

static void drain(void *data)
{
	struct memory_file *file = data;

	file->bytes = memfd_content(file->fd);
	close_file(file);
}

WAITS int memory_file_create(GBytes *content, struct error *err)
{
	struct memory_file file = { .bytes = content, .err = err };

	task_offload_sized(fill, &file, content ? g_bytes_get_size(content) : 0);
	return file.fd;
}

WAITS GBytes *memory_file_collect(int fd)
{
	struct memory_file file = { fd };
	struct stat status;

	if (fd < 0)
		return g_bytes_new(NULL, 0);
	task_offload_sized(drain, &file, fstat(fd, &status) ? 0 : status.st_size);
	return file.bytes;
}

WAITS void memory_file_close(int fd, size_t size)
{
	task_offload_sized(close_file, &(struct memory_file){ fd }, size);
}
