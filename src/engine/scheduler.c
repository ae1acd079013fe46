#include "engine/scheduler.h"

#include "async/loop.h"
#include "base/clock.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_KERNELS_NAMED 4

/* Our own counts, which no kernel can scribble over. */
struct lane {
	uint32_t submitted, completed;
	struct batch *batches[LANE_SLOTS];
	int64_t changed_at; /* when its oldest batch began, or its last one ended */
	/* Of the latest timed batch, in nanoseconds: when it was seen done, and when it was. */
	int64_t finished_at, worked_until;
};

struct scheduler {
	struct worker *worker;
	struct channel *channel;
	const struct device_info *device;
	const struct settings *settings;
	struct profile *profile;
	bool spins;
	struct lane lanes[LANE_COUNT];
	int open_lanes;
	GQueue waiting; /* the queues that have unsent batches */
	GQueue turns;	/* granted */
	bool may_send;	/* something has changed since they were last tried */
	unsigned unfinished;
	unsigned slow;	      /* unfinished batches that are turns or hold a launch */
	struct poller poller; /* added while anything is unfinished */
	struct waiters progress;
};

static const struct error lost_input = {
	EIO,
	"a buffer was lost, because a command that would have written it has failed or was dropped"
};

static uint32_t in_flight(const struct lane *lane)
{
	return lane->submitted - lane->completed;
}

static int idle_lane(struct scheduler *scheduler)
{
	for (int i = 0; i < scheduler->open_lanes; i++)
		if (!in_flight(&scheduler->lanes[i]))
			return i;
	if (scheduler->open_lanes == LANE_COUNT)
		return -1;
	worker_post(scheduler->worker,
		    (struct call){ .kind = CALL_OPEN_LANE, .index = scheduler->open_lanes });
	return scheduler->open_lanes++;
}

/* Returns -1 if the batch has to stay where it is. */
static int choose_lane(struct scheduler *scheduler, const struct batch *batch)
{
	int chosen = -1;
	bool follows_last = false;

	for (unsigned i = 0; batch->after && i < batch->after->len; i++) {
		const struct batch *earlier = batch->after->pdata[i];

		if (earlier->done)
			continue;
		if (earlier->lane < 0 || (chosen >= 0 && earlier->lane != chosen) ||
		    (earlier->may_spoil && earlier->queue != batch->queue))
			return -1;
		chosen = earlier->lane;
		follows_last |= earlier->sequence + 1 == scheduler->lanes[chosen].submitted;
	}
	if (!scheduler->device->memory_capabilities[scheduler->settings->memory].lanes_overlap &&
	    scheduler->open_lanes) {
		follows_last = chosen <= 0;
		chosen = 0;
	}
	if (chosen < 0)
		return idle_lane(scheduler);
	return follows_last && in_flight(&scheduler->lanes[chosen]) < LANE_SLOTS ? chosen : -1;
}

/* The batch before this one in its queue, unless that is done. */
static const struct batch *previous_under_way(const struct batch *batch)
{
	for (unsigned i = 0; batch->after && i < batch->after->len; i++) {
		const struct batch *earlier = batch->after->pdata[i];

		if (earlier->queue == batch->queue && !earlier->done)
			return earlier;
	}
	return NULL;
}

static bool uses_spoiled(const struct batch *batch)
{
	for (unsigned i = 0; i < batch->uses->len; i++)
		if (g_array_index(batch->uses, struct use, i).resource->spoiled)
			return true;
	return false;
}

static void send_batch(struct scheduler *scheduler, struct batch *batch, int index)
{
	struct lane *lane = &scheduler->lanes[index];
	struct lane_ring *ring = &scheduler->channel->lanes[index];
	struct batch_slot *slot = &ring->slots[lane->submitted % LANE_SLOTS];
	const struct batch *previous = previous_under_way(batch);
	bool doomed = uses_spoiled(batch), skip = doomed || batch->queue->error;

	batch->doomed = doomed;
	batch->may_spoil = !batch->queue->spoils_nothing &&
			   (batch->launches || skip || (previous && previous->may_spoil));
	batch->closed = true;
	batch->lane = index;
	if (!in_flight(lane))
		lane->changed_at = g_get_monotonic_time();
	batch->sequence = lane->submitted++;
	lane->batches[batch->sequence % LANE_SLOTS] = batch;

	slot->size = batch->commands->len;
	slot->follows = previous ? batch->sequence - previous->sequence : 0;
	slot->skip = skip;
	slot->timed = batch->alone && !skip && scheduler->settings->profile;
	slot->error.code = 0;
	memcpy(slot->commands, batch->commands->data, batch->commands->len);
	atomic_store(&ring->submitted, lane->submitted);
	if (atomic_load(&ring->asleep))
		syscall(SYS_futex, &ring->submitted, FUTEX_WAKE, 1, NULL, NULL, 0);
	if (scheduler->spins)
		loop_spin(SPIN_MICROSECONDS);
}

static void complete(struct scheduler *scheduler, struct batch *batch, const struct error *cause,
		     uint32_t dropped)
{
	scheduler->slow -= batch->launches || batch->turn != NOT_A_TURN;
	batch_complete(batch, cause, dropped);
	scheduler->may_send = true;
	task_wake_all(&scheduler->progress);
	if (!--scheduler->unfinished)
		loop_remove_poller(&scheduler->poller);
}

/* Completes a batch of which the commands from `refused` on did not run, if it has a `refusal`. */
static void conclude(struct scheduler *scheduler, struct batch *batch, const struct error *refusal,
		     uint32_t refused)
{
	const struct queue *queue = batch->queue;
	const struct error *cause = batch->doomed ? &lost_input : refusal;
	uint32_t dropped = queue->error || batch->doomed ? 0 : refusal ? refused : NOTHING_DROPPED;

	complete(scheduler, batch, cause, queue->spoils_nothing ? NOTHING_DROPPED : dropped);
}

static bool try_granting(struct scheduler *scheduler, struct batch *turn)
{
	for (unsigned i = 0; turn->after && i < turn->after->len; i++)
		if (!((struct batch *)turn->after->pdata[i])->done)
			return false;

	g_queue_pop_head(&turn->queue->unsent);
	turn->doomed = uses_spoiled(turn);
	if (turn->turn == TURN_ABANDONED || turn->doomed || turn->queue->error) {
		conclude(scheduler, turn, NULL, 0);
		return true;
	}
	turn->turn = TURN_GRANTED;
	g_queue_push_tail(&scheduler->turns, turn);
	task_wake_all(&turn->waiters);
	return true;
}

void scheduler_end_turn(struct scheduler *scheduler, struct batch *turn,
			const struct error *failure)
{
	g_queue_remove(&scheduler->turns, turn);
	complete(scheduler, turn, failure, failure ? 0 : NOTHING_DROPPED);
}

static bool try_sending(struct scheduler *scheduler, struct batch *batch)
{
	if (batch->turn != NOT_A_TURN)
		return try_granting(scheduler, batch);

	int lane = choose_lane(scheduler, batch);
	if (lane >= 0)
		send_batch(scheduler, g_queue_pop_head(&batch->queue->unsent), lane);
	return lane >= 0;
}

void scheduler_send(struct scheduler *scheduler)
{
	while (scheduler->may_send) {
		scheduler->may_send = false;
		for (GList *link = scheduler->waiting.head, *next; link; link = next) {
			AUTO(queue) queue = queue_ref(link->data);

			next = link->next;
			while (queue->unsent.length &&
			       try_sending(scheduler, queue->unsent.head->data))
				scheduler->may_send = true;
			if (!queue->unsent.length)
				g_queue_unlink(&scheduler->waiting, link);
		}
	}
}

static void describe_refusal(const struct batch *batch, const struct batch_slot *slot,
			     struct error *err)
{
	error_set(err, EINVAL, "%.*s", (int)sizeof(slot->error.text) - 1, slot->error.text);
	for (unsigned i = 0; batch->launches && i < batch->launches->len; i++) {
		const struct batch_launch *launch =
			&g_array_index(batch->launches, struct batch_launch, i);

		if (launch->offset == slot->refused)
			error_prefix(err, "line %" PRIu64 ": %s", launch->origin.line,
				     launch->origin.kernel);
	}
}

/* A device tells how long a command took, but not when. It is shown as early as it can have run. */
static void add_to_profile(struct scheduler *scheduler, struct lane *lane,
			   const struct batch *batch, const struct batch_slot *slot)
{
	const struct queue *queue = batch->queue;
	struct activity activity = batch->activity;
	int64_t now = clock_nanoseconds(), finished = CLAMP(slot->finished_at, 0, now);
	int64_t submitted = CLAMP(slot->submitted_at, 0, finished);

	activity.track = queue->title		 ? queue->title
			 : queue->spoils_nothing ? "ctl and kernel files"
						 : "reads and writes";
	activity.start = MAX(submitted, lane->worked_until);
	activity.host_time = MAX(finished - MAX(submitted, lane->finished_at), 0);
	activity.device_time = (int64_t)MIN(slot->device_time, (uint64_t)(finished - submitted));
	lane->finished_at = finished;
	lane->worked_until = activity.start + activity.device_time;
	profile_add(scheduler->profile, &activity);
}

static bool collect_lane(struct scheduler *scheduler, int index)
{
	struct lane *lane = &scheduler->lanes[index];
	struct lane_ring *ring = &scheduler->channel->lanes[index];
	uint32_t count = in_flight(lane) ? atomic_load(&ring->completed) - lane->completed : 0;

	if (count > in_flight(lane)) {
		worker_kill(scheduler->worker);
		return false;
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct batch_slot *slot = &ring->slots[lane->completed % LANE_SLOTS];
		struct batch *batch = lane->batches[lane->completed++ % LANE_SLOTS];
		bool refused = slot->error.code != 0;
		struct error refusal;

		if (refused)
			describe_refusal(batch, slot, &refusal);
		else if (slot->timed && batch->alone && !batch->queue->error)
			add_to_profile(scheduler, lane, batch, slot);
		conclude(scheduler, batch, refused ? &refusal : NULL, slot->refused);
	}
	if (count)
		lane->changed_at = g_get_monotonic_time();
	return count > 0;
}

static bool collect(struct scheduler *scheduler)
{
	bool any = false;

	for (int i = 0; i < scheduler->open_lanes; i++)
		any |= collect_lane(scheduler, i);
	if (any && scheduler->spins)
		loop_spin(SPIN_MICROSECONDS);
	return any;
}

static bool poll_lanes(void *data, bool before_sleep)
{
	struct scheduler *scheduler = data;
	bool sent = scheduler->may_send;

	scheduler_send(scheduler);
	/* Sending may start a spin or wake a task, and then nobody is going to sleep. */
	if (sent && before_sleep)
		return true;
	if (atomic_load_explicit(&scheduler->channel->server_asleep, memory_order_relaxed) !=
	    before_sleep)
		atomic_store(&scheduler->channel->server_asleep, before_sleep);
	return collect(scheduler);
}

struct scheduler *scheduler_create(struct worker *worker, const struct device_info *device,
				   const struct settings *settings, struct profile *profile)
{
	struct scheduler *scheduler = g_new0(struct scheduler, 1);

	scheduler->worker = worker;
	scheduler->channel = worker_channel(worker);
	scheduler->settings = settings;
	scheduler->profile = profile;
	scheduler->device = device;
	/* On a CPU device, spinning would take a core from the kernels. */
	scheduler->spins = device->kind != DEVICE_CPU;
	scheduler->poller = (struct poller){ .poll = poll_lanes, .data = scheduler };
	return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
	g_free(scheduler);
}

void scheduler_add(struct scheduler *scheduler, struct batch *batch)
{
	struct queue *queue = batch->queue;

	/* All earlier batches are whole by now. */
	scheduler_send(scheduler);
	if (!queue->unsent.length)
		g_queue_push_tail_link(&scheduler->waiting, &queue->link);
	g_queue_push_tail(&queue->unsent, batch);
	scheduler->may_send = true;
	if (!scheduler->unfinished++)
		loop_add_poller(&scheduler->poller);
}

bool scheduler_watches_commands(const struct scheduler *scheduler)
{
	return settings_watch_commands(scheduler->settings);
}

void scheduler_note_slow(struct scheduler *scheduler)
{
	scheduler->slow++;
}

/* Says which lines of its own were under way. */
static void abort_batch(struct scheduler *scheduler, struct batch *batch, const struct error *cause)
{
	struct error own = *cause;
	GArray *launches = batch->launches;

	if (launches) {
		uint64_t first = g_array_index(launches, struct batch_launch, 0).origin.line;
		uint64_t last =
			g_array_index(launches, struct batch_launch, launches->len - 1).origin.line;

		if (first == last)
			error_prefix(&own, "line %" PRIu64, first);
		else
			error_prefix(&own, "lines %" PRIu64 " to %" PRIu64, first, last);
	}
	complete(scheduler, batch, &own, NOTHING_DROPPED);
}

void scheduler_abort(struct scheduler *scheduler, const struct error *cause)
{
	collect(scheduler);
	for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++)
		while (in_flight(lane))
			abort_batch(scheduler, lane->batches[lane->completed++ % LANE_SLOTS],
				    cause);
	while (scheduler->turns.length)
		abort_batch(scheduler, g_queue_pop_head(&scheduler->turns), cause);
	while (scheduler->waiting.length) {
		AUTO(queue) queue = queue_ref(g_queue_pop_head_link(&scheduler->waiting)->data);

		while (queue->unsent.length)
			abort_batch(scheduler, g_queue_pop_head(&queue->unsent), cause);
	}
}

static void note_kernels(GPtrArray *names, const struct batch *batch)
{
	for (unsigned i = 0; batch->launches && i < batch->launches->len; i++) {
		char *name = g_array_index(batch->launches, struct batch_launch, i).origin.kernel;

		if (names->len <= MAX_KERNELS_NAMED && !g_ptr_array_find(names, name, NULL))
			g_ptr_array_add(names, name);
	}
}

bool scheduler_append_running(GString *text, struct scheduler *scheduler)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	collect(scheduler);
	for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++)
		for (uint32_t i = lane->completed; i != lane->submitted; i++)
			note_kernels(names, lane->batches[i % LANE_SLOTS]);
	for (unsigned i = 0; i < names->len; i++)
		g_string_append_printf(text, "%s%s", i ? " or " : "",
				       i < MAX_KERNELS_NAMED ? (char *)names->pdata[i] : "another");
	return names->len > 0;
}

struct lane_times scheduler_lane_times(struct scheduler *scheduler)
{
	struct lane_times times = { 0 };

	collect(scheduler);
	for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
		const struct batch *oldest = lane->batches[lane->completed % LANE_SLOTS];

		times.last_change = MAX(times.last_change, lane->changed_at);
		times.has_work |= in_flight(lane) > 0;
		if (!in_flight(lane) || !oldest->launches)
			continue;
		times.has_launch = true;
		if (oldest->alone &&
		    (!times.oldest_launch || lane->changed_at < times.oldest_launch))
			times.oldest_launch = lane->changed_at;
	}
	return times;
}

bool scheduler_has_only_transfers(const struct scheduler *scheduler)
{
	return scheduler->unfinished && !scheduler->slow;
}

bool scheduler_await_progress(struct scheduler *scheduler, struct error *err)
{
	return task_wait_cancellable(&scheduler->progress, err);
}
