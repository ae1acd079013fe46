#include "serve.h"

#include "base/memfd.h"
#include "base/packet.h"
#include "base/units.h"
#include "replays.h"
#include "verify.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* Several, because a driver may keep one waiting for as long as a kernel runs. */
#define CALL_THREADS 8
/* Each takes two of the 65530 areas that Linux lets a process map. */
#define MAX_FILES 15000

struct import {
	void *memory;
	size_t size;
	int fd; /* of memory that is allocated to be exported; otherwise -1 */
};

static struct {
	struct channel *channel;
	bool spins;
	GMutex lock;
	GHashTable *imports; /* by region; under `lock` */
} worker;

static void send_answer(const struct answer *answer)
{
	if (!packet_send(SOCKET_FD, answer, sizeof(*answer), answer->fd, 0))
		_exit(EXIT_FAILURE);
	if (answer->fd >= 0)
		close(answer->fd);
}

void serve_fault(const struct error *err)
{
	struct answer answer = { .id = FAULT_ID, .fd = -1, .error = *err };

	answer.error.code = EIO;
	fflush(stdout); /* what the kernels printed */
	send_answer(&answer);
	_exit(EXIT_FAILURE);
}

/* A kernel that has failed an assertion on a CPU prints that, and then traps. */
static void flush_and_die(int number)
{
	fflush(stdout); // NOLINT(bugprone-signal-handler,cert-sig30-c)
	raise(number);
}

/* A page that nothing can use follows the memory, so that an overrun faults and harms no other. */
static struct region *import(int fd, size_t size, bool writes, uint64_t *address, struct error *err)
{
	size_t page = sysconf(_SC_PAGESIZE), usable = round_up(size, page);
	struct import import = { mmap(NULL, usable + page, PROT_READ | (writes ? PROT_WRITE : 0),
				      MAP_SHARED, fd, 0),
				 usable + page, -1 };

	if (import.memory == MAP_FAILED) {
		error_set(err, ENOSPC, "cannot map host memory: %s", g_strerror(errno));
		return NULL;
	}

	struct region *region = NULL;
	if (mprotect((char *)import.memory + usable, page, PROT_NONE))
		error_set(err, ENOSPC, "cannot map host memory: %s", g_strerror(errno));
	else
		region = backend.import(import.memory, usable, address, err);
	if (!region) {
		munmap(import.memory, import.size);
		return NULL;
	}
	g_mutex_lock(&worker.lock);
	g_hash_table_insert(worker.imports, region, g_memdup2(&import, sizeof(import)));
	g_mutex_unlock(&worker.lock);
	return region;
}

static struct import *find_import(const struct region *region)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker.lock);

	return g_hash_table_lookup(worker.imports, region);
}

/* Where device memory is the host's, a memory file can stand for it. */
static struct region *allocate_in_file(size_t size, uint64_t *address, struct error *err)
{
	g_auto(owned_fd) fd = memfd_sized(size, err);

	/* A new descriptor has the lowest free number, which tells how many are in use. */
	if (fd >= (int)MIN(half_of_descriptors(), MAX_FILES)) {
		error_set(err, ENOSPC, "this context has too many buffers that have been attached");
		return NULL;
	}

	struct region *region = fd < 0 ? NULL : import(fd, size, true, address, err);
	if (region)
		find_import(region)->fd = g_steal_fd(&fd);
	return region;
}

static void export(struct region *region, unsigned piece, struct answer *answer)
{
	const struct import *file = find_import(region);

	if (!file) {
		answer->fd = backend.export(region, piece, &answer->size, &answer->error);
		return;
	}
	answer->size = lseek(file->fd, 0, SEEK_END);
	answer->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}

static void release(struct region *region)
{
	g_autofree struct import *found = NULL;

	g_mutex_lock(&worker.lock);
	g_hash_table_steal_extended(worker.imports, region, NULL, (void **)&found);
	g_mutex_unlock(&worker.lock);
	backend.release(region);
	if (found)
		munmap(found->memory, found->size);
	if (found && found->fd >= 0)
		close(found->fd);
}

static char *read_symbol(GBytes *text)
{
	return g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

static void move_file(const struct call *call, int fd, struct error *err)
{
	char *memory = (char *)backend.pointer(from_handle(call->handle)) + call->offset;

	if (call->kind == CALL_READ)
		read_exactly(fd, memory, call->size, (off_t)call->file_offset, err);
	else
		write_exactly(fd, memory, call->size, (off_t)call->file_offset, err);
}

static struct routine_plan *plan_routine(const struct routine *routine, struct answer *answer)
{
	__auto_type plan =
		routine->kind == ROUTINE_PRODUCT ? backend.plan_product : backend.plan_fft;

	if (plan)
		return plan(routine, &answer->size, &answer->error);
	error_set(&answer->error, ELIBACC,
		  "this xpufs was built without the headers of this device's library: see "
		  "Installing in its manual");
	return NULL;
}

/* Returns the handle of the answer, if it has one. */
static void *perform(const struct call *call, int fd, struct answer *answer)
{
	g_autoptr(GBytes) content = fd >= 0 && call->kind >= CALL_LOAD ? memfd_content(fd) : NULL;
	g_autofree char *symbol = content && call->handle ? read_symbol(content) : NULL;
	void *subject = from_handle(call->handle);
	struct error *err = &answer->error;

	switch (call->kind) {
	case CALL_OPEN_LANE:
		lane_start(worker.channel, call->index, worker.spins);
		return NULL;
	case CALL_ALLOCATE:
		if (call->exportable && !backend.export)
			return allocate_in_file(call->size, &answer->address, err);
		if (call->exportable && backend.allocate_exportable)
			return backend.allocate_exportable(call->size, &answer->address, err);
		return backend.allocate(call->model, call->shared, call->size, &answer->address,
					err);
	case CALL_GROW:
		return backend.grow(subject, call->size, &answer->address, err) ? subject : NULL;
	case CALL_JOIN:
		return backend.join ? backend.join(subject, fd, call->size, &answer->address, err)
				    : import(fd, call->size, false, &answer->address, err);
	case CALL_BORROW:
		if (backend.borrow)
			return backend.borrow(g_bytes_get_data(content, NULL), call->size,
					      &answer->address, err);
		error_set(err, EIO, "this device's memory cannot be lent");
		return NULL;
	case CALL_EXPORT:
		export(subject, call->index, answer);
		return NULL;
	case CALL_IMPORT:
		return import(fd, call->size, true, &answer->address, err);
	case CALL_RELEASE:
		release(subject);
		return NULL;
	case CALL_READ:
	case CALL_WRITE:
		move_file(call, fd, err);
		return NULL;
	case CALL_ALLOW:
		if (backend.allow)
			backend.allow(call->index, call->size, err);
		return NULL;
	case CALL_LOAD:
		return backend.load(content, err);
	case CALL_KERNEL:
		return backend.kernel(subject, symbol, err);
	case CALL_GLOBAL:
		return backend.global(subject, symbol, &answer->address, err);
	case CALL_UNLOAD:
		backend.unload(subject);
		return NULL;
	case CALL_RECORD:
		return replay_create(content);
	case CALL_FORGET:
		replay_destroy(subject);
		return NULL;
	case CALL_CREATE_TEXTURE:
		return backend.create_texture(g_bytes_get_data(content, NULL),
					      (struct place){ call->handle, call->offset },
					      &answer->address, err);
	case CALL_DESTROY_TEXTURE:
		backend.destroy_texture(subject);
		return NULL;
	case CALL_PLAN_ROUTINE:
		return plan_routine(g_bytes_get_data(content, NULL), answer);
	case CALL_FORGET_ROUTINE:
		((struct routine_plan *)subject)->destroy(subject);
		return NULL;
	default:
		break;
	}
	error_set(err, EIO, "the worker does not know call %u", call->kind);
	return NULL;
}

void worker_exit(int status)
{
	if (g_getenv(TOOL_VARIABLE))
		exit(status);
	/* Drivers are slow to shut down, and some crash while they do. */
	_exit(status);
}

/* The last thread that finds the server gone ends the process, so that no call is cut short. */
G_NORETURN static void stop_answering(void)
{
	static atomic_int stopped;

	if (++stopped < CALL_THREADS)
		for (;;)
			pause();
	if (backend.close)
		backend.close();
	worker_exit(EXIT_SUCCESS);
}

/* Returns the descriptor that came with the call, or -1. Ends the process when the server has. */
static int receive_call(struct call *call)
{
	int fd;

	if (TEMP_FAILURE_RETRY(packet_receive(SOCKET_FD, call, sizeof(*call), &fd, 0)) !=
	    sizeof(*call))
		stop_answering();
	return fd;
}

G_NORETURN static void *answer_calls(G_GNUC_UNUSED void *unused)
{
	for (;;) {
		struct call call;
		g_auto(owned_fd) fd = receive_call(&call);
		struct answer answer = { .id = call.id, .fd = -1 };

		answer.handle = (uintptr_t)perform(&call, fd, &answer);
		if (answer.handle)
			answer.error.code = 0;
		if (answer.handle && call.kind <= CALL_IMPORT)
			answer.host_visible = backend.pointer(from_handle(answer.handle)) != NULL;
		send_answer(&answer);
	}
}

void serve(const char *driver, unsigned index)
{
	struct device_info info = { 0 };
	struct error err;

	worker.channel = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED,
			      CHANNEL_FD, 0);
	if (worker.channel == MAP_FAILED) {
		error_set(&err, EIO, "cannot map the channel: %s", g_strerror(errno));
		serve_fault(&err);
	}
	tracing = &worker.channel->tracing;

	const struct sigaction on_trap = { .sa_handler = flush_and_die, .sa_flags = SA_RESETHAND };
	sigaction(SIGILL, &on_trap, NULL);
	sigaction(SIGTRAP, &on_trap, NULL);
	if (!backend.open(driver, index, &info, &err) || !verify_init(&err))
		serve_fault(&err);
	worker.spins = info.kind != DEVICE_CPU;
	worker.imports = g_hash_table_new(NULL, NULL);
	for (int i = 1; i < CALL_THREADS; i++)
		g_thread_unref(g_thread_new("calls", answer_calls, NULL));
	answer_calls(NULL);
}
