#include "engine/timeout.h"

#include <inttypes.h>

/* The timeout is chosen for kernels. Starting a driver or pinning memory may take longer. */
#define PATIENCE_WITH_WORKER 10

int64_t engine_stall_time(const struct engine *engine)
{
	struct lane_times lanes = scheduler_lane_times(engine->scheduler);

	if (lanes.has_launch || (!lanes.has_work && !worker_has_calls(engine->worker)))
		return 0;
	return g_get_monotonic_time() - MAX(lanes.last_change, worker_last_change(engine->worker));
}

void timeout_enforce(void *data)
{
	struct engine *engine = data;
	uint64_t seconds = engine->settings->timeout;
	int64_t timeout = (int64_t)seconds * G_USEC_PER_SEC;

	timer_stop(&engine->review);
	if (!timeout)
		return;

	int64_t launched = scheduler_lane_times(engine->scheduler).oldest_launch;
	int64_t kernel_left = timeout - (launched ? g_get_monotonic_time() - launched : 0);
	int64_t worker_left = PATIENCE_WITH_WORKER * timeout - engine_stall_time(engine);
	g_autofree char *why = NULL;

	if (kernel_left <= 0)
		why = g_strdup_printf("the timeout of %" PRIu64 " s ran out", seconds);
	else if (worker_left <= 0)
		why = g_strdup_printf("the worker hung for %" PRIu64 " s",
				      PATIENCE_WITH_WORKER * seconds);
	if (why)
		engine_fault(engine, why, NULL);
	else
		timer_start(&engine->review, MIN(kernel_left, worker_left));
}
