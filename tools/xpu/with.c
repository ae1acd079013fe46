/* xpu with */
#include "session.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

static G_NORETURN void become_command(const struct invocation *invocation, const struct site *site,
				      const struct session *session)
{
	char **argv = (char **)invocation->operands->pdata;
	/* ./script means the one here, wherever it starts. */
	char *program = strchr(argv[0], '/') ? g_canonicalize_filename(argv[0], NULL) : argv[0];

	prctl(PR_SET_PDEATHSIG, SIGHUP);
	g_setenv("XPU_CONTEXT", session->path, TRUE);
	g_setenv("XPU_MOUNT", site->root, TRUE);
	g_setenv("XPU_DEVICE", site->device, TRUE);
	if (!invocation->enters || (!chdir(session->path) && g_setenv("PWD", session->path, TRUE)))
		execvp(program, argv);

	int code = errno;
	fprintf(stderr, "xpu: %s: %s\n", argv[0], g_strerror(code));
	_exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Passes on the signals that were sent to this process alone. A terminal's reach both. */
static bool await_command(const struct invocation *invocation, const struct site *site,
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
		become_command(invocation, site, session);
	}
	while (!waitpid(child, status, WNOHANG))
		if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_code == SI_USER)
			kill(child, signal.si_signo);
	return true;
}

/* A shell tells Ctrl-C from a failure by how its child ended. */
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
	struct site site = { 0 };
	struct session session = { 0 };
	int status = 0;
	bool ran = site_find(&site, invocation, NULL, err) && session_create(&session, &site, err);

	for (unsigned i = 0; ran && i < invocation->settings->len; i++)
		ran = session_set(&session, invocation->settings->pdata[i], err);
	ran = ran && await_command(invocation, &site, &session, &status, err);
	session_remove(&session);
	site_leave(&site);
	if (!ran)
		return EXIT_FAILURE;
	err->code = 0; /* the command has spoken for itself */
	return end_as(status);
}
