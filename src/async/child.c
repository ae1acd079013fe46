#include "async/child.h"

#include "async/loop.h"
#include "async/task.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process that is stuck inside a driver outlives SIGKILL. */
#define DYING_MICROSECONDS G_USEC_PER_SEC

/* A child that was killed, and that nobody waits for any more. */
struct straggler {
	struct watch watch;
	pid_t pid;
};

static GSList *stragglers;

static int spawn(pid_t *pid, const char *const *argv, const char *directory, const int *fds,
		 int fd_count)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int spare = fd_count;

	/* By way of unused numbers, since a source may be another's target. */
	for (int i = 0; i < fd_count; i++)
		spare = MAX(spare, fds[i]);
	spare++;
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < fd_count; i++)
		posix_spawn_file_actions_adddup2(&actions, fds[i], spare + i);
	for (int i = 0; i < fd_count; i++)
		posix_spawn_file_actions_adddup2(&actions, spare + i, i + 1);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&actions, fd_count + 1);
	posix_spawn_file_actions_addchdir_np(&actions, directory);

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);

	int code = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

void process_mend_inheritance(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
	signal(SIGCHLD, SIG_DFL);
}

int process_open(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool child_start(struct child *child, const char *const *argv, const char *directory,
		 const int *fds, int fd_count, struct error *err)
{
	pid_t pid;
	int code = spawn(&pid, argv, directory, fds, fd_count);

	if (code)
		return fail(err, EIO, "cannot start %s: %s", argv[0], g_strerror(code));

	int pidfd = process_open(pid);
	if (pidfd < 0) {
		error_set(err, EIO, "cannot watch %s: %s", argv[0], g_strerror(errno));
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return false;
	}
	*child = (struct child){ .pid = pid, .pidfd = pidfd };
	return true;
}

void child_kill(const struct child *child)
{
	if (child->pid)
		kill(-child->pid, SIGKILL);
}

static void reap_straggler(void *data)
{
	g_autofree struct straggler *straggler = data;

	waitpid(straggler->pid, NULL, WNOHANG);
	loop_close_watch(&straggler->watch);
	stragglers = g_slist_remove(stragglers, straggler);
}

static void leave_behind(const struct child *child)
{
	struct straggler *straggler = g_new(struct straggler, 1);

	*straggler = (struct straggler){ { child->pidfd, reap_straggler, straggler }, child->pid };
	stragglers = g_slist_prepend(stragglers, straggler);
	loop_watch(&straggler->watch);
}

WAITS bool child_wait(struct child *child, int64_t microseconds, struct error *err)
{
	int status = 0;

	child->timed_out = !task_wait_readable(child->pidfd, microseconds);
	child_kill(child); /* and whatever it started */
	if (child->timed_out && !task_wait_readable(child->pidfd, DYING_MICROSECONDS)) {
		leave_behind(child);
	} else {
		waitpid(child->pid, &status, 0);
		close(child->pidfd);
	}
	child->pid = 0;

	if (child->timed_out)
		return fail(err, EIO, "gave no answer in %d seconds",
			    (int)(microseconds / G_USEC_PER_SEC));
	if (WIFSIGNALED(status))
		return fail(err, EIO, "was killed by a signal (%s)", g_strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return fail(err, EIO, "exited with status %d", WEXITSTATUS(status));
	return true;
}
