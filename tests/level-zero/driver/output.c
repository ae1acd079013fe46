/* What kernels print is held back until a call in which Intel's driver would print it. */
#include "driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int held = -1, real_output = -1;
static off_t released;

void output_hold(void)
{
	real_output = dup(STDOUT_FILENO);
	held = memfd_create("output", MFD_CLOEXEC);
	SUPPORTED(!fcntl(held, F_SETFL, O_APPEND) && dup2(held, STDOUT_FILENO) >= 0);
}

void output_release(void)
{
	char text[BUFSIZ];
	ssize_t size;

	fflush(stdout);
	while ((size = pread(held, text, sizeof(text), released)) > 0 &&
	       (size = write(real_output, text, size)) > 0)
		released += size;
}
