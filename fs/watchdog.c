/*
 * xpufs-watchdog: clears the mount point of a server that was killed. It reads the path from its
 * input, which ends when the server does.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char path[PATH_MAX] = "";
	struct statfs status;

	if (argc > 1) {
		puts(strcmp(argv[1], "--version")
			     ? "This is started by xpufs, not by hand. See xpufs --help."
			     : "xpufs-watchdog " XPUFS_VERSION);
		return EXIT_SUCCESS;
	}
	/* Out of the way of Ctrl-C, and of `pkill xpufs`. */
	setsid();
	prctl(PR_SET_NAME, "mount-watchdog");

	/* After a clean end the path is a directory again, or another server's. */
	if (!fread(path, 1, sizeof(path) - 1, stdin) || !statfs(path, &status) ||
	    (errno != ENOTCONN && errno != ECONNABORTED))
		return EXIT_SUCCESS;
	if (!umount2(path, MNT_DETACH))
		return EXIT_SUCCESS;
	execlp("fusermount3", "fusermount3", "-uqz", "--", path, NULL);
	return EXIT_FAILURE;
}
