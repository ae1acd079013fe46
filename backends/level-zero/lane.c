/*
 * A lane is an immediate list on a compute engine and another on a copy engine. When its commands
 * change from one to the other, an event hands over.
 */
#include "lane.h"

#define EVENTS_IN_A_POOL 64
#define QUIET_MICROSECONDS (2 * G_USEC_PER_SEC)
/* Intel's driver looks for a hang after each half second of one wait. */
#define HANG_NANOSECONDS 600000000

ze_command_queue_desc_t queue_description(struct engines engines, unsigned index)
{
	return (ze_command_queue_desc_t){ ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
					  .ordinal = engines.ordinal,
					  .index = index % engines.count,
					  .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS };
}

bool stream_open(struct stream *stream, struct engines engines, unsigned index, struct error *err)
{
	ze_command_queue_desc_t description = queue_description(engines, index);

	stream->in_order = ze.device.zeCommandListHostSynchronize != NULL;
	description.flags = stream->in_order ? QUEUE_FLAG_IN_ORDER : 0;
	return CHECK(zeCommandListCreateImmediate, ze.context, ze.device.handle, &description,
		     &stream->list);
}

void stream_close(struct stream *stream)
{
	DESTROY(zeCommandListDestroy, stream->list);
	memory_free(stream->scratch);
}

bool stream_signal(struct stream *stream, ze_event_handle_t event, struct error *err)
{
	stream->needs_barrier = false;
	return CHECK(zeCommandListAppendBarrier, stream->list, event, 0, NULL);
}

bool stream_wait(struct stream *stream, ze_event_handle_t event, struct error *err)
{
	return CHECK(zeCommandListAppendWaitOnEvents, stream->list, 1, &event);
}

struct lane *ze_lane_create(unsigned index, struct error *err)
{
	struct lane lane = { .index = index };

	if (!stream_open(&lane.compute, ze.device.compute, index, err))
		return NULL;
	lane.events = events_create(EVENTS_IN_A_POOL, false);
	lane.stamps = events_create(EVENTS_IN_A_POOL, true);
	return g_memdup2(&lane, sizeof(lane));
}

static bool hand_over(struct lane *lane, struct stream *to, struct error *err)
{
	ze_event_handle_t event = events_take(lane->events, err);

	if (!event)
		return false;
	lane->handovers = g_slist_prepend(lane->handovers, event);
	return stream_signal(lane->current, event, err) && stream_wait(to, event, err);
}

struct stream *lane_switch(struct lane *lane, bool to_copy_engine, struct error *err)
{
	struct stream *stream = to_copy_engine ? &lane->copy : &lane->compute;

	if ((!stream->list && !stream_open(stream, ze.device.copy, lane->index, err)) ||
	    (lane->current && lane->current != stream && !hand_over(lane, stream, err)))
		return NULL;
	if (!lane->current)
		lane->seen_alive_at = g_get_monotonic_time();
	lane->closing_mark = NULL;
	lane->current = stream;
	return stream;
}

bool lane_step(struct lane *lane, bool on_copy_engine, struct step *step, struct error *err)
{
	struct stream *stream =
		lane->recording ? lane->recording : lane_switch(lane, on_copy_engine, err);

	if (!stream || (stream->needs_barrier && !stream_signal(stream, NULL, err)))
		return false;
	stream->needs_barrier = !stream->in_order;
	*step = (struct step){ stream };
	return lane->recording || stopwatch_add(lane, step, err);
}

bool ze_mark(struct lane *lane, unsigned mark, struct error *err)
{
	struct mark *own = &lane->marks[mark];

	if (!lane->current && !lane->stopwatch)
		return true;
	if (!lane_switch(lane, lane->current == &lane->copy, err))
		return false;
	own->handovers = g_steal_pointer(&lane->handovers);
	lane->closing_mark = own;
	return stopwatch_stop(lane, &own->stopwatch, err) &&
	       (own->event = events_take(lane->events, err)) &&
	       stream_signal(lane->current, own->event, err);
}

/*
 * To a wait of no length, a lost device looks like a long kernel. So from time to time this asks
 * for the device's status, or where the driver has none, makes the next wait a longer one.
 */
static bool choose_timeout(struct lane *lane, uint64_t *timeout, struct error *err)
{
	*timeout = 0;
	if (g_get_monotonic_time() - lane->seen_alive_at < QUIET_MICROSECONDS)
		return true;
	lane->seen_alive_at = g_get_monotonic_time();

	ze_result_t status = DRIVER(zeDeviceGetStatus, ze.device.handle);
	if (status != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
		return check(status, "zeDeviceGetStatus", err);
	*timeout = HANG_NANOSECONDS;
	return true;
}

/* Only a wait for a list or a queue makes the driver print what their kernels have. */
static bool come_to_rest(struct lane *lane, struct error *err)
{
	const struct stream *streams[] = { &lane->compute, &lane->copy };

	lane->current = NULL;
	lane->closing_mark = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
		if (streams[i]->in_order &&
		    !CHECK(ze.device.zeCommandListHostSynchronize, streams[i]->list, FOREVER))
			return false;
	return !lane->queue || CHECK(zeCommandQueueSynchronize, lane->queue, FOREVER);
}

static bool leave_behind(struct lane *lane, struct mark *mark, struct error *err)
{
	for (; mark->handovers;
	     mark->handovers = g_slist_delete_link(mark->handovers, mark->handovers))
		if (!events_give_back(lane->events, (ze_event_handle_t *)&mark->handovers->data,
				      err))
			return false;
	lane->seen_alive_at = g_get_monotonic_time();
	return stopwatch_conclude(lane, &mark->stopwatch, err) &&
	       events_give_back(lane->events, &mark->event, err) &&
	       (lane->closing_mark != mark || come_to_rest(lane, err));
}

bool ze_passed(struct lane *lane, unsigned mark, bool block, bool *passed, struct error *err)
{
	struct mark *own = &lane->marks[mark];
	uint64_t timeout = FOREVER;

	*passed = true;
	if (!own->event)
		return true;
	if (!block && !choose_timeout(lane, &timeout, err))
		return false;

	ze_result_t result = DRIVER(zeEventHostSynchronize, own->event, timeout);
	*passed = result != ZE_RESULT_NOT_READY;
	if (*passed)
		return check(result, "zeEventHostSynchronize", err) && leave_behind(lane, own, err);
	stopwatch_glance(&own->stopwatch);
	return true;
}
