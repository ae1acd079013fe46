/*
 * A graph is a recorded list, which runs on a queue beside the lane's immediate list. It waits for
 * `start`, which the lane signals, and signals `end`, which the lane waits for. They are submitted
 * in that order, since the queue and the immediate list may share an engine.
 */
#include "lane.h"

#define GRAPH_EVENTS 3

struct graph {
	struct stream stream; /* first, so that a lane's `recording` leads here */
	struct events *events;
	ze_event_handle_t start, end;
	ze_event_handle_t rejoined; /* the lane no longer waits for `end` */

	GMutex lock;			      /* for the rest: any lane may run it */
	ze_fence_handle_t fences[LANE_COUNT]; /* each belongs to a lane's queue */
	ze_fence_handle_t running;	      /* that of the latest run, until it is settled */
};

DEFINE_AUTO(graph, ze_destroy_graph)

/* A list cannot be submitted or destroyed while it runs, nor an event reset while it is awaited. */
static bool settle(struct graph *graph, struct error *err)
{
	ze_fence_handle_t fence = g_steal_pointer(&graph->running);

	return !fence ||
	       (CHECK(zeEventHostSynchronize, graph->rejoined, FOREVER) &&
		CHECK(zeFenceHostSynchronize, fence, FOREVER) && CHECK(zeFenceReset, fence) &&
		CHECK(zeEventHostReset, graph->start) && CHECK(zeEventHostReset, graph->end) &&
		CHECK(zeEventHostReset, graph->rejoined));
}

void ze_destroy_graph(struct graph *graph)
{
	struct error ignored;

	settle(graph, &ignored);
	for (unsigned lane = 0; lane < LANE_COUNT; lane++)
		DESTROY(zeFenceDestroy, graph->fences[lane]);
	stream_close(&graph->stream);
	events_destroy(graph->events);
	g_mutex_clear(&graph->lock);
	g_free(graph);
}

bool ze_capture(struct lane *lane, struct error *err)
{
	const ze_command_list_desc_t description = { ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL,
						     ze.device.compute.ordinal };
	AUTO(graph) graph = g_new0(struct graph, 1);

	g_mutex_init(&graph->lock);
	graph->events = events_create(GRAPH_EVENTS, false);
	if (!(graph->start = events_take(graph->events, err)) ||
	    !(graph->end = events_take(graph->events, err)) ||
	    !(graph->rejoined = events_take(graph->events, err)) ||
	    !CHECK(zeCommandListCreate, ze.context, ze.device.handle, &description,
		   &graph->stream.list) ||
	    !stream_wait(&graph->stream, graph->start, err))
		return false;
	lane->recording = &g_steal_pointer(&graph)->stream;
	return true;
}

struct graph *ze_end_capture(struct lane *lane, struct error *err)
{
	AUTO(graph) graph = (struct graph *)g_steal_pointer(&lane->recording);

	return stream_signal(&graph->stream, graph->end, err) &&
			       CHECK(zeCommandListClose, graph->stream.list)
		       ? g_steal_pointer(&graph)
		       : NULL;
}

static bool make_fence(struct lane *lane, ze_fence_handle_t *fence, struct error *err)
{
	const ze_command_queue_desc_t queue = queue_description(ze.device.compute, lane->index);
	const ze_fence_desc_t description = { ZE_STRUCTURE_TYPE_FENCE_DESC };

	return (lane->queue ||
		CHECK(zeCommandQueueCreate, ze.context, ze.device.handle, &queue, &lane->queue)) &&
	       CHECK(zeFenceCreate, lane->queue, &description, fence);
}

static bool submit(struct lane *lane, struct graph *graph, struct error *err)
{
	ze_fence_handle_t *fence = &graph->fences[lane->index];
	struct step before, after;

	if ((!*fence && !make_fence(lane, fence, err)) || !lane_step(lane, false, &before, err) ||
	    (before.signal && !stream_signal(before.stream, before.signal, err)) ||
	    !stream_signal(before.stream, graph->start, err) ||
	    !CHECK(zeCommandQueueExecuteCommandLists, lane->queue, 1, &graph->stream.list, *fence))
		return false;
	graph->running = *fence;
	return lane_step(lane, false, &after, err) && stream_wait(after.stream, graph->end, err) &&
	       stream_signal(after.stream, graph->rejoined, err);
}

bool ze_run_graph(struct lane *lane, struct graph *graph, struct error *err)
{
	bool is_locked = g_mutex_trylock(&graph->lock);

	if (!is_locked || (graph->running && DRIVER(zeEventHostSynchronize, graph->rejoined, 0)))
		lane_report_earlier();
	if (!is_locked)
		g_mutex_lock(&graph->lock);

	bool submitted = settle(graph, err) && submit(lane, graph, err);
	g_mutex_unlock(&graph->lock);
	return submitted;
}
