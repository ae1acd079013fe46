/* Commands through a ring; see model/clients.h. */
#include "library.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Waking up takes longer than a small kernel does. */
#define AWAKE_NANOSECONDS 500000

struct xpu_commands {
	struct connection connection;
	struct command_ring *ring;
	uint32_t submitted;
	bool was_interrupted; /* the result of the last lines is yet to be told */
};

struct xpu_commands *xpu_open(const char *path)
{
	struct xpu_commands *commands = allocate(sizeof(*commands));
	struct client_request request = { REQUEST_RING };
	struct client_reply reply;
	int fd = -1;

	if (!commands)
		return NULL;

	int file = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	void *ring = MAP_FAILED;
	if (connection_open(&commands->connection, file, path, &request, -1, &reply, &fd)) {
		ring = mmap(NULL, sizeof(*commands->ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    0);
		if (ring == MAP_FAILED)
			set_error(errno, "cannot map the ring: %m");
	}
	close_quietly(file);
	close_quietly(fd);
	if (ring != MAP_FAILED) {
		commands->ring = ring;
		return commands;
	}
	connection_close(&commands->connection, false);
	free(commands);
	return NULL;
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static bool is_complete(const struct xpu_commands *commands)
{
	return atomic_load(&commands->ring->completed) == commands->submitted;
}

static bool await_result(struct xpu_commands *commands)
{
	struct command_ring *ring = commands->ring;
	struct client_reply reply;

	for (int64_t end = now() + AWAKE_NANOSECONDS;
	     ring->may_spin && !is_complete(commands) && now() < end;)
		sched_yield();
	commands->was_interrupted = true;
	while (!is_complete(commands)) {
		atomic_store(&ring->client_asleep, 1);
		/* If the server has cleared the flag, its packet must be read. */
		if (is_complete(commands) && atomic_exchange(&ring->client_asleep, 0))
			break;
		if (!connection_receive(&commands->connection, &reply, NULL) &&
		    !is_complete(commands))
			return false;
	}
	commands->was_interrupted = false;
	return !ring->code || fail(ring->code, "%s", ring->error);
}

static bool send_lines(struct xpu_commands *commands, const char *lines)
{
	struct command_ring *ring = commands->ring;
	size_t size = strlen(lines);

	if (size > RING_TEXT_SIZE)
		return fail(E2BIG, "one call takes at most %d bytes", RING_TEXT_SIZE);
	if (atomic_load(&ring->submitted) != commands->submitted)
		return fail(EINVAL,
			    "another process has used these commands: open them after fork()");
	if (commands->was_interrupted) {
		bool resumes = size == ring->size && !memcmp(ring->text, lines, size);
		bool succeeded = await_result(commands);

		if (resumes || !succeeded)
			return succeeded;
	}
	memcpy(ring->text, lines, size);
	atomic_store_explicit(&ring->size, size, memory_order_relaxed);
	atomic_store(&ring->submitted, ++commands->submitted);
	if (atomic_load(&ring->server_asleep) && atomic_exchange(&ring->server_asleep, 0) &&
	    !connection_send(&commands->connection, REQUEST_GO_ON))
		return false;
	return await_result(commands);
}

int xpu_send(struct xpu_commands *commands, const char *lines)
{
	return send_lines(commands, lines) ? 0 : -1;
}

void xpu_close(struct xpu_commands *commands)
{
	if (!commands)
		return;
	munmap(commands->ring, sizeof(*commands->ring));
	connection_close(&commands->connection, false);
	free(commands);
}
