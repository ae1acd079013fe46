#include "private_mount.h"

#include "async/child.h"
#include "io.h"
#include "progress.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define KEEPER_SOCKET 3
#define REMOVAL_TRIES 100
#define REMOVAL_PAUSE (G_USEC_PER_SEC / 50)

/* The keeper sends this once, when the mount is up or has failed. */
struct outcome {
	struct error error; /* code 0 if it is mounted */
	char point[PATH_MAX];
};

static bool start_server(struct child *server, const char *point, struct error *err)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *directory = g_path_get_dirname(self ? self : ".");
	g_autofree char *program = g_build_filename(directory, "xpufs", NULL);
	const char *option = "fsname=" PRIVATE_MOUNT_SOURCE;
	const char *argv[] = { program, "-f", "-o", option, point, NULL };

	return child_start(server, argv, ".", (int[]){ STDOUT_FILENO, STDERR_FILENO }, 2, err);
}

static bool await_mount(const struct child *server, const char *point, struct error *err)
{
	g_auto(owned_fd) mounts = open_at(AT_FDCWD, "/proc/self/mounts", O_RDONLY, err);
	g_autofree char *devices = g_build_filename(point, "devices", NULL);
	struct pollfd watched[] = { { mounts, POLLPRI }, { server->pidfd, POLLIN } };

	while (mounts >= 0 && access(devices, F_OK)) {
		poll(watched, G_N_ELEMENTS(watched), -1);
		if (watched[1].revents)
			return fail(err, EIO, "xpufs could not mount a private tree");
	}
	return mounts >= 0;
}

/* The keeper holds none of the caller's pipes but standard error, and outlives any signal to it. */
static void detach(int socket)
{
	setsid();
	signal(SIGTERM, SIG_IGN);
	dup2(socket, KEEPER_SOCKET);
	closefrom(KEEPER_SOCKET + 1);

	g_auto(owned_fd) nothing = open("/dev/null", O_RDWR);
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
}

static G_NORETURN void keep(int socket)
{
	g_autofree char *template = g_build_filename(g_get_tmp_dir(), "xpu-XXXXXX", NULL);
	struct outcome outcome = { 0 };
	struct child server = { 0 };
	char byte;

	detach(socket);
	if (!g_mkdtemp(template) || !realpath(template, outcome.point))
		(void)fail_errno(&outcome.error, template);
	else if (start_server(&server, outcome.point, &outcome.error))
		await_mount(&server, outcome.point, &outcome.error);
	send(KEEPER_SOCKET, &outcome, sizeof(outcome), MSG_NOSIGNAL);
	TEMP_FAILURE_RETRY(recv(KEEPER_SOCKET, &byte, 1, 0));

	if (server.pid) {
		kill(server.pid, SIGTERM);
		waitpid(server.pid, NULL, 0);
	}
	/* A server that was killed is unmounted a moment later, by its watchdog. */
	for (int i = 0; rmdir(outcome.point) && errno == EBUSY && i < REMOVAL_TRIES; i++)
		g_usleep(REMOVAL_PAUSE);
	_exit(EXIT_SUCCESS);
}

char *private_mount_start(struct private_mount *mount, struct error *err)
{
	struct outcome outcome;
	int sockets[2];
	pid_t keeper = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) ? -1 : fork();

	if (keeper < 0) {
		(void)fail_errno(err, "cannot start a private mount");
		return NULL;
	}
	if (!keeper) {
		close(sockets[0]);
		keep(sockets[1]);
	}
	close(sockets[1]);
	*mount = (struct private_mount){ keeper, sockets[0] };

	progress_start("looking for", "devices", 0);
	if (TEMP_FAILURE_RETRY(recv(mount->socket, &outcome, sizeof(outcome), 0)) <= 0)
		error_set(&outcome.error, EIO, "the keeper of the private mount was killed");
	progress_stop();
	if (!outcome.error.code)
		return g_strdup(outcome.point);
	*err = outcome.error;
	return NULL;
}

void private_mount_end(struct private_mount *mount)
{
	if (!mount->keeper)
		return;
	close(mount->socket);
	TEMP_FAILURE_RETRY(waitpid(mount->keeper, NULL, 0));
	mount->keeper = 0;
}
