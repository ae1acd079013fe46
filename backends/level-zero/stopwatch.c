/*
 * Kernel timestamps count in few bits: on Intel's GPUs they wrap every four to six minutes. Their
 * difference is taken within those bits, and the host's clock tells the number of whole turns.
 */
#include "lane.h"

#define NANOSECONDS_IN_A_SECOND 1e9

bool ze_start_stopwatch(struct lane *lane, unsigned mark, struct error *err)
{
	struct stopwatch *stopwatch = lane->stopwatch = &lane->marks[mark].stopwatch;
	struct stream *stream = lane_switch(lane, lane->current == &lane->copy, err);

	*stopwatch = (struct stopwatch){ 0 };
	return stream && (stopwatch->begun = events_take(lane->events, err)) &&
	       stream_signal(stream, stopwatch->begun, err);
}

bool stopwatch_add(struct lane *lane, struct step *step, struct error *err)
{
	struct stopwatch *stopwatch = lane->stopwatch;

	if (!stopwatch)
		return true;
	if (stopwatch->first) {
		stopwatch->has_several = true;
		return true;
	}
	step->signal = stopwatch->first = events_take(lane->stamps, err);
	return step->signal != NULL;
}

bool stopwatch_retract(struct lane *lane, struct step step, struct error *err)
{
	return !step.signal || events_give_back(lane->stamps, &lane->stopwatch->first, err);
}

bool stopwatch_stop(struct lane *lane, struct stopwatch *stopwatch, struct error *err)
{
	if (lane->stopwatch != stopwatch)
		return true;
	lane->stopwatch = NULL;
	return !stopwatch->has_several || ((stopwatch->last = events_take(lane->stamps, err)) &&
					   stream_signal(lane->current, stopwatch->last, err));
}

void stopwatch_glance(struct stopwatch *stopwatch)
{
	if (stopwatch->begun && !stopwatch->begun_at &&
	    !DRIVER(zeEventHostSynchronize, stopwatch->begun, 0))
		stopwatch->begun_at = g_get_monotonic_time();
}

static uint64_t nanoseconds_between(uint64_t start, uint64_t end, int64_t host_microseconds)
{
	const ze_device_properties_t *properties = &ze.device.properties;
	uint64_t mask = UINT64_MAX >> (64 - CLAMP(properties->kernelTimestampValidBits, 1, 64));
	double rate = (double)MAX(properties->timerResolution, 1), turn = (double)mask + 1;
	double ticks = (double)((end - start) & mask);
	double missing = (double)host_microseconds * rate / G_USEC_PER_SEC - ticks;
	uint64_t turns = (uint64_t)MAX(missing / turn + 0.5, 0);

	return (uint64_t)((ticks + (double)turns * turn) * NANOSECONDS_IN_A_SECOND / rate);
}

bool stopwatch_conclude(struct lane *lane, struct stopwatch *stopwatch, struct error *err)
{
	ze_kernel_timestamp_result_t first, last;

	if (stopwatch->first) {
		if (!CHECK(zeEventQueryKernelTimestamp, stopwatch->first, &first) ||
		    !CHECK(zeEventQueryKernelTimestamp,
			   stopwatch->last ? stopwatch->last : stopwatch->first, &last))
			return false;
		stopwatch->nanoseconds = nanoseconds_between(
			first.global.kernelStart, last.global.kernelEnd,
			stopwatch->begun_at ? g_get_monotonic_time() - stopwatch->begun_at : 0);
	}
	return events_give_back(lane->events, &stopwatch->begun, err) &&
	       events_give_back(lane->stamps, &stopwatch->first, err) &&
	       events_give_back(lane->stamps, &stopwatch->last, err);
}

bool ze_read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
		       G_GNUC_UNUSED struct error *err)
{
	*nanoseconds = lane->marks[mark].stopwatch.nanoseconds;
	return true;
}
