#include "engine/queue.h"

#include "engine/scheduler.h"

#include <inttypes.h>

/* Few, so that the device starts while the rest of a long write is being parsed. */
#define FIRST_BATCH_COMMANDS 32

struct observer {
	GList link;
	const struct batch *batch; /* the queue's last when it was added */
	uint32_t offset;	   /* how far that batch's commands went then */
	void (*settle)(void *data, bool succeeded);
	void *data;
};

struct queue *queue_create(enum queue_kind kind)
{
	struct queue *queue = g_rc_box_new0(struct queue);

	queue->kind = kind;
	queue->unsent_link.data = queue->waiting_link.data = queue;
	return queue;
}

struct queue *queue_ref(struct queue *queue)
{
	return g_rc_box_acquire(queue);
}

static void queue_finish(void *data)
{
	struct queue *queue = data;

	failure_unref(queue->failure);
	g_free(queue->title);
}

void queue_unref(struct queue *queue)
{
	if (queue)
		g_rc_box_release_full(queue, queue_finish);
}

bool queue_is_sound(const struct queue *queue, struct error *err)
{
	if (queue->failure)
		*err = failure_error(queue->failure);
	return !queue->failure;
}

/* Takes over `after`. The scheduler holds the one reference, until the batch is done. */
static struct batch *start_batch(struct queue *queue, struct scheduler *scheduler,
				 enum batch_kind kind, GPtrArray *after)
{
	if (queue->last)
		batch_list_add(&after, queue->last);

	struct batch *batch = queue->last = batch_create(queue, scheduler, kind, after);
	queue->unfinished++;
	scheduler_add(scheduler, batch);
	return batch;
}

static bool has_room(const struct batch *batch, const struct command *command)
{
	return batch && batch->state == BATCH_OPEN &&
	       batch->command_count < FIRST_BATCH_COMMANDS * batch->queue->unfinished &&
	       batch->commands->len + command->size <= BATCH_BYTES;
}

void queue_add(struct queue *queue, struct scheduler *scheduler, const struct command *command,
	       const struct use *uses, unsigned use_count, const struct origin *origin)
{
	struct batch *batch = queue->last;
	bool is_watched = scheduler_watches_commands(scheduler);
	bool joins = !is_watched && has_room(batch, command);
	GPtrArray *after = NULL;

	/* A batch waits only for older ones, so there can be no cycle. */
	for (unsigned i = 0; i < use_count; i++)
		if (!joins || !batch_covers_use(batch, uses[i]))
			batch_list_add_conflicts(&after, uses[i], queue);
	if (!joins || after)
		batch = start_batch(queue, scheduler,
				    is_watched ? BATCH_WATCHED : BATCH_OF_COMMANDS, after);

	for (unsigned i = 0; i < use_count; i++)
		batch_add_use(batch, uses[i], command->essential);
	if (origin && !batch->origins)
		scheduler_note_launch(scheduler);
	batch_add_command(batch, command, origin);
}

void queue_describe(struct queue *queue, enum activity_kind kind, const char *name, uint64_t bytes)
{
	queue->last->activity = (struct activity){ kind, name, .bytes = bytes };
}

void queue_follow(struct queue *queue, struct queue *const *others, unsigned count, uint64_t line)
{
	GPtrArray *after = NULL, *prerequisites = NULL;

	for (unsigned i = 0; i < count; i++) {
		if (!others[i]->last || others[i] == queue)
			continue;
		batch_list_add(&after, others[i]->last);
		batch_list_add(&prerequisites, others[i]->last);
	}
	if (!after)
		return;

	struct batch *batch = start_batch(queue, ((struct batch *)after->pdata[0])->scheduler,
					  BATCH_OF_COMMANDS, after);
	batch->prerequisites = prerequisites;
	batch->wait_line = line;
}

struct failure *queue_failure_of_wait(const struct queue *other, struct failure *failure,
				      uint64_t line)
{
	struct error err = failure_error(failure);

	error_prefix(&err, "line %" PRIu64 ": wait: %s", line, other->title);
	return failure_create(&err, failure);
}

void queue_follow_failure(struct queue *queue, const struct queue *other, struct failure *failure,
			  uint64_t line)
{
	if (queue->last)
		start_batch(queue, queue->last->scheduler, BATCH_OF_COMMANDS, NULL)->failure =
			queue_failure_of_wait(other, failure, line);
	else if (!queue->failure)
		queue->failure = queue_failure_of_wait(other, failure, line);
}

void queue_observe(struct queue *queue, void (*settle)(void *data, bool succeeded), void *data)
{
	if (!queue->last || queue->failure) {
		settle(data, !queue->failure);
		return;
	}

	struct observer *observer = g_new(struct observer, 1);
	*observer = (struct observer){
		{ observer }, queue->last, queue->last->commands->len, settle, data
	};
	g_queue_push_tail_link(&queue->observers, &observer->link);
}

static void tell(struct queue *queue, GList *link, bool succeeded)
{
	g_autofree struct observer *observer = link->data;

	g_queue_unlink(&queue->observers, link);
	observer->settle(observer->data, succeeded);
}

void queue_note_completion(struct queue *queue, const struct batch *batch, int64_t refused)
{
	queue->unfinished--;
	if (queue->last == batch)
		queue->last = NULL;
	while (queue->observers.head) {
		const struct observer *oldest = queue->observers.head->data;

		if (oldest->batch != batch || (queue->failure && oldest->offset > refused))
			break;
		tell(queue, queue->observers.head, true);
	}
	while (queue->failure && queue->observers.tail)
		tell(queue, queue->observers.tail, false);
}

struct batch *queue_add_turn(struct queue *queue, struct scheduler *scheduler, struct use use,
			     struct batch *earlier)
{
	GPtrArray *after = NULL;

	if (earlier)
		batch_list_add(&after, earlier);
	batch_list_add_conflicts(&after, use, queue);

	struct batch *turn = start_batch(queue, scheduler, BATCH_TURN, after);
	batch_add_use(turn, use, false);
	return batch_ref(turn);
}

WAITS bool turn_await(struct batch *turn, struct error *err)
{
	while (turn->state == BATCH_WAITING)
		if (!task_wait_cancellable(&turn->waiters, err))
			return false;
	g_assert(turn->state == BATCH_GRANTED || turn->state == BATCH_FAILED);
	return turn->state == BATCH_GRANTED || queue_is_sound(turn->queue, err);
}

void turn_end(struct batch *turn, const struct error *error)
{
	if (turn && turn->state == BATCH_GRANTED)
		scheduler_end_turn(turn->scheduler, turn, error);
	else if (turn && turn->state == BATCH_WAITING)
		batch_set_abandoned(turn);
	batch_unref(turn);
}

/* The caller holds a reference. */
static WAITS bool await_done(struct batch *batch, struct error *err)
{
	batch_close(batch);
	if (!batch_is_done(batch))
		scheduler_send(batch->scheduler);
	while (!batch_is_done(batch))
		if (!task_wait_cancellable(&batch->waiters, err))
			return false;
	return true;
}

WAITS bool batch_await(struct batch *batch, struct error *err)
{
	AUTO(batch) held = batch_ref(batch);

	return await_done(batch, err) &&
	       (batch->state == BATCH_SUCCEEDED || queue_is_sound(batch->queue, err));
}

WAITS bool batches_await(const GPtrArray *batches, struct error *err)
{
	for (unsigned i = 0; batches && i < batches->len; i++)
		if (!await_done(batches->pdata[i], err))
			return false;
	return true;
}

WAITS bool queue_await(struct queue *queue, struct error *err)
{
	return queue->last ? batch_await(queue->last, err) : queue_is_sound(queue, err);
}

WAITS bool resource_await(struct use use, struct error *err)
{
	g_autoptr(GPtrArray) conflicts = NULL;

	batch_list_add_conflicts(&conflicts, use, NULL);
	return batches_await(conflicts, err);
}
