#include "faults.h"

#include "files.h"

#include <signal.h>

#define WILD "run stress/wild global=1 lost\n"

int worker_of(int context)
{
	int worker = (int)file_number(context, "log", "started worker ");

	require(worker > 0, "the log names no worker");
	return worker;
}

void start_endless(int context)
{
	must(lines_send(context, "queues/doomed",
			"alloc lost 8\nrun stress/endless global=1 lost\n"));
	await_status(context, "busy");
}

static void require_failed_queue(int context)
{
	int fd = file_open(context, "queues/doomed", O_RDONLY);

	must_fail(EIO, fsync(fd));
	must(close(fd));
}

static void crash(int context)
{
	must_fail(EIO, lines_send(context, "ctl", WILD));

	g_autoptr(GString) status = file_read(context, "status", SIZE_MAX);
	require(g_str_has_prefix(status->str, "faulted") && strstr(status->str, "stress/wild"),
		"the status is %s", status->str);
}

static void crash_in_queue(int context)
{
	int fd = file_open(context, "queues/doomed", O_WRONLY | O_CREAT);

	/* The write fails too if the fault is quick, which does not count as the report. */
	if (lines_write(fd, WILD) < 0)
		must_fail(EIO, -1);
	must(close(fd));
	require_failed_queue(context);
}

static void reset_endless(int context)
{
	start_endless(context);
	ctl(context, "reset\n");
	require_failed_queue(context);
}

static void time_out(int context)
{
	must_fail(EIO,
		  lines_send(context, "ctl",
			     "set timeout 1\nalloc lost 8\nrun stress/endless global=1 lost\n"));
	ctl(context, "set timeout 0\n");
}

static void kill_worker(int context)
{
	must(kill(worker_of(context), SIGKILL));
	await_status(context, "faulted");
}

void fault_and_recover(int context)
{
	static void (*const faults[])(int) = { crash, crash_in_queue, reset_endless, kill_worker };
	uint32_t value = 1 + below(1000000);

	ctl(context, "alloc lost 8\nalloc host/kept 8\nrun stress/add global=1 lost %u\n%s", value,
	    "run stress/gather global=1 lost host/kept\n");
	(one_in(25) ? time_out : ANY_OF(faults))(context); /* which takes a second */
	must_fail(EIO, openat(context, "buffers/lost", O_RDONLY));
	require_value(context, "host/kept", value);
	ctl(context, "alloc lost 8\nrun stress/gather global=1 host/kept lost\n");
	require_value(context, "buffers/lost", value);
}
