/* xpu with */
#include "session.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

static G_NORETURN void become_command(const struct invocation *invocation,
				      const struct device_path *where,
				      const struct session *session)
{
	char **argv = (char **)invocation->operands->pdata;
	/* A relative path starts at the caller's directory, also with --cd. */
	char *program = strchr(argv[0], '/') ? g_canonicalize_filename(argv[0], NULL) : argv[0];

	prctl(PR_SET_PDEATHSIG, SIGHUP);
	g_setenv("XPU_CONTEXT", session->path, TRUE);
	g_setenv("XPU_MOUNT", where->root, TRUE);
	g_setenv("XPU_DEVICE", where->device, TRUE);
	if (!invocation->enters || (!chdir(session->path) && g_setenv("PWD", session->path, TRUE)))
		execvp(program, argv);

	int code = errno;
	fprintf(stderr, "xpu: %s: %s\n", argv[0], g_strerror(code));
	_exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Passes on signals from kill(). Those from a terminal reach the command by themselves. */
static bool await_command(const struct invocation *invocation, const struct device_path *where,
			  const struct session *session, int *status, struct error *err)
{
	static const int passed[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t awaited, before;
	siginfo_t signal;

	sigemptyset(&awaited);
	for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
		sigaddset(&awaited, passed[i]);
	pthread_sigmask(SIG_BLOCK, &awaited, &before);

	pid_t child = fork();
	if (child < 0)
		return fail_errno(err, "cannot start the command");
	if (!child) {
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		become_command(invocation, where, session);
	}
	while (!waitpid(child, status, WNOHANG))
		if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_code == SI_USER)
			kill(child, signal.si_signo);
	return true;
}

/* Ends by the same signal as the command, so that a shell can tell Ctrl-C from a failure. */
static int end_as(int status)
{
	sigset_t set;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(status));
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(WTERMSIG(status));
	return EXIT_SIGNALLED + WTERMSIG(status);
}

int command_with(const struct invocation *invocation, struct error *err)
{
	struct device_path where = { 0 };
	struct session session = { 0 };
	int status = 0;
	bool ran = device_path_find(&where, invocation, NULL, err) &&
		   session_create(&session, &where, err);

	for (unsigned i = 0; ran && i < invocation->settings->len; i++)
		ran = session_set(&session, invocation->settings->pdata[i], err);
	ran = ran && await_command(invocation, &where, &session, &status, err);
	session_remove(&session);
	device_path_finish(&where);
	if (!ran)
		return EXIT_FAILURE;
	err->code = 0; /* the command has printed its own errors */
	return end_as(status);
}
