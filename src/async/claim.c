#include "async/claim.h"

#include "base/memfd.h"

#include <sys/socket.h>
#include <sys/un.h>

/* An abstract address needs no directory and leaves no file. The socket never listens. */
int claim_take(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	g_auto(owned_fd) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	g_snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "xpufs-%u-%s", geteuid(),
		   name);
	return fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ? -1
										: g_steal_fd(&fd);
}
