/*
 * Preloaded into the server and its workers, this makes allocations fail: memory files and their
 * mappings in the server, and the calls that ask a worker for memory.
 *
 * The file $FAILING_MEMORY holds two 32-bit counts: how many allocations are yet to succeed, and
 * how many then fail.
 */
#undef _FILE_OFFSET_BITS
#include "model/protocol.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic int32_t *counts;
static bool is_server;

static void *to_pointer(long result)
{
	return (void *)result; // NOLINT(performance-no-int-to-ptr)
}

__attribute__((constructor)) static void map_counts(void)
{
	const char *path = getenv("FAILING_MEMORY");

	if (!path)
		abort();

	int fd = open(path, O_RDWR);

	is_server = !strcmp(program_invocation_short_name, "xpufs");
	counts = to_pointer(syscall(SYS_mmap, NULL, 2 * sizeof(*counts), PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0));
	close(fd);
}

static bool fails(void)
{
	if (!counts || counts[1] <= 0 || counts[0]-- > 0)
		return false;
	counts[1]--;
	errno = ENOMEM;
	return true;
}

int memfd_create(const char *name, unsigned flags)
{
	return is_server && fails() ? -1 : (int)syscall(SYS_memfd_create, name, flags);
}

int ftruncate64(int fd, off64_t length)
{
	return is_server && fails() ? -1 : (int)syscall(SYS_ftruncate, fd, length);
}

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	return flags & MAP_SHARED && is_server && fails()
		       ? MAP_FAILED
		       : to_pointer(syscall(SYS_mmap, addr, len, prot, flags, fd, offset));
}

static bool asks_for_memory(const struct call *call)
{
	return call->kind == CALL_ALLOCATE || call->kind == CALL_GROW || call->kind == CALL_IMPORT;
}

/* Answers such a call as a driver with no memory would, and takes the next. */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	const struct call *call = message->msg_iov->iov_base;
	size_t control_size = message->msg_controllen;

	for (;; message->msg_controllen = control_size) {
		ssize_t size = syscall(SYS_recvmsg, fd, message, flags);

		if (is_server || fd != SOCKET_FD || size != sizeof(*call) ||
		    !asks_for_memory(call) || !fails())
			return size;

		struct answer answer = { call->id,
					 .error = { ENOSPC, "the device is out of memory" } };
		send(fd, &answer, sizeof(answer), MSG_NOSIGNAL);
	}
}
