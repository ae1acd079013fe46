/*
 * Sends batches to a worker's lanes when their turn has come, and completes them. A batch goes to
 * an idle lane, or straight behind a batch that it must follow anyway, so it never waits for work
 * that has nothing to do with it.
 */
#pragma once

#include "async/waits.h"
#include "engine/queue.h"
#include "engine/worker.h"
#include "model/settings.h"

struct scheduler *scheduler_create(struct worker *worker, const struct device_info *device,
				   const struct settings *settings, struct profile *profile);
void scheduler_destroy(struct scheduler *scheduler);

/* For queues: takes over a new, empty batch. */
void scheduler_add(struct scheduler *scheduler, struct batch *batch);

/* For queues: whether each command is to have a batch to itself. */
bool scheduler_watches_commands(const struct scheduler *scheduler);

/* For queues: sends what can be sent now, and not at the loop's next turn. */
void scheduler_send(struct scheduler *scheduler);

/* For queues: a batch is getting its first launch. */
void scheduler_note_launch(struct scheduler *scheduler);

/* For queues: completes a turn that was granted. */
void scheduler_end_turn(struct scheduler *scheduler, struct batch *turn, const struct error *error);

/*
 * Fails every unfinished batch. None may be added afterwards. Of very many queues it takes only the
 * first, and then scheduler_abort_more() must be called for as long as scheduler_is_aborting().
 * Until then, none of those queues may be given to another scheduler.
 */
void scheduler_abort(struct scheduler *scheduler, const struct error *cause);
void scheduler_abort_more(struct scheduler *scheduler);
bool scheduler_is_aborting(const struct scheduler *scheduler);

/* Appends the kernels that may be running now. Returns whether there are any. */
bool scheduler_append_running(GString *text, struct scheduler *scheduler);

/* Times are by g_get_monotonic_time(). */
struct lane_times {
	bool has_work, has_launch;
	int64_t oldest_launch; /* when the running one, of those that are watched, began; or 0 */
	int64_t last_change;   /* when any batch last began or ended */
};

struct lane_times scheduler_lane_times(struct scheduler *scheduler);

bool scheduler_has_work(const struct scheduler *scheduler);

/* Whether work is under way, and all of it is sure to end soon: no launch and no turn. */
bool scheduler_has_only_transfers(const struct scheduler *scheduler);

/*
 * Waits, cancellably, until one more batch has completed, or unless `microseconds` is 0 for at most
 * so long. Work must be under way.
 */
WAITS bool scheduler_await_progress(struct scheduler *scheduler, int64_t microseconds,
				    struct error *err);
