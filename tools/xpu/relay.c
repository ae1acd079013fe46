#include "relay.h"

#include "base/units.h"
#include "io.h"
#include "progress.h"
#include "thread.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#define PIECE_SIZE (64 * KIB)
/* A launch that is over by then has its text passed on at the end, and never waits for the thread.
 */
#define DELAY (G_USEC_PER_SEC / 100)

/* Whoever sets it first decides whether the thread works. It outlives the relay, as the thread may.
 */
static atomic_flag is_decided = ATOMIC_FLAG_INIT;

static bool is_regular_file(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode);
}

/* After a failure to write, it reads on and drops the text, or the kernel would wait for ever. */
static bool pass_on(struct relay *relay, struct error *err)
{
	g_autofree char *piece = g_malloc(PIECE_SIZE);
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(read(relay->source, piece, PIECE_SIZE))) > 0) {
		/* A pipe may lead to the terminal that shows the progress. */
		if (!relay->printed && !is_regular_file(relay->target))
			progress_stop();
		relay->printed += size;
		if (!relay->error.code)
			write_all(relay->target, piece, size, "what the kernel printed",
				  &relay->error);
	}
	return !size || fail_errno(err, "what the kernel printed");
}

static void *pass_on_until_stopped(void *data)
{
	struct relay *relay = data;

	g_usleep(DELAY);
	if (atomic_flag_test_and_set(&is_decided))
		return NULL;

	struct pollfd events[] = { { relay->stop, POLLIN }, { relay->source, POLLIN } };
	struct error ignored; /* relay_finish() meets the same failure */

	while (TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1)) > 0 &&
	       !events[0].revents && pass_on(relay, &ignored))
		continue;
	return NULL;
}

bool relay_start(struct relay *relay, const struct session *session, int target, struct error *err)
{
	g_auto(owned_fd) source = open_at(session->directory, "output.live", O_RDONLY, err);

	if (source < 0)
		return false;

	int stop = eventfd(0, EFD_CLOEXEC);
	if (stop < 0)
		return fail_errno(err, "cannot follow what the kernel prints");
	*relay = (struct relay){ g_steal_fd(&source), target, stop };
	relay->thread = thread_start("relay", pass_on_until_stopped, relay);
	return true;
}

bool relay_finish(struct relay *relay, struct error *err)
{
	if (atomic_flag_test_and_set(&is_decided)) {
		eventfd_write(relay->stop, 1);
		g_thread_join(relay->thread);
	} else {
		g_thread_unref(relay->thread);
	}

	bool read = pass_on(relay, err);
	close(relay->stop);
	close(relay->source);
	if (!relay->error.code || relay->error.code == EPIPE)
		return read;
	*err = relay->error;
	return false;
}
