#include "engine/queue.h"

#include "engine/scheduler.h"

/* Few, so that the device starts while the rest of a long write is being parsed. */
#define FIRST_BATCH_COMMANDS 32

struct write {
	struct resource *resource;
	uint32_t offset; /* of its command */
};

void resource_init(struct resource *resource, void (*destroy)(struct resource *resource))
{
	*resource = (struct resource){ .references = 1, .destroy = destroy };
}

void resource_ref(struct resource *resource)
{
	resource->references++;
}

void resource_unref(struct resource *resource)
{
	if (!--resource->references)
		resource->destroy(resource);
}

struct queue *queue_create(void)
{
	struct queue *queue = g_rc_box_new0(struct queue);

	queue->link.data = queue;
	return queue;
}

struct queue *queue_ref(struct queue *queue)
{
	return g_rc_box_acquire(queue);
}

static void queue_finish(void *queue)
{
	g_free(((struct queue *)queue)->error);
	g_free(((struct queue *)queue)->title);
}

void queue_unref(struct queue *queue)
{
	if (queue)
		g_rc_box_release_full(queue, queue_finish);
}

struct batch *batch_ref(struct batch *batch)
{
	return g_rc_box_acquire(batch);
}

static void batch_finish(void *batch)
{
	queue_unref(((struct batch *)batch)->queue);
}

void batch_unref(struct batch *batch)
{
	if (batch)
		g_rc_box_release_full(batch, batch_finish);
}

/* Notes a batch in `*list`, which is made on first need. Nothing is added to it from now on. */
static void note_batch(GPtrArray **list, struct batch *batch)
{
	if (!*list)
		*list = g_ptr_array_new_with_free_func((GDestroyNotify)batch_unref);
	if (!g_ptr_array_find(*list, batch, NULL))
		g_ptr_array_add(*list, batch_ref(batch));
	batch->closed = true;
}

/* Notes the batches that come before a use, but for those of `own`. */
static void note_conflicts(GPtrArray **list, struct use use, const struct queue *own)
{
	struct batch *writer = use.resource->writer;

	if (writer && writer->queue != own)
		note_batch(list, writer);
	for (GSList *link = use.writes ? use.resource->readers : NULL; link; link = link->next)
		if (((struct batch *)link->data)->queue != own)
			note_batch(list, link->data);
}

bool resource_is_busy(struct use use)
{
	return use.resource->writer || (use.writes && use.resource->readers);
}

static bool await_done(struct batch *batch, struct error *err)
{
	batch->closed = true;
	if (!batch->done)
		scheduler_send(batch->scheduler);
	while (!batch->done)
		if (!task_wait_cancellable(&batch->waiters, err))
			return false;
	return true;
}

bool resource_await(struct use use, struct error *err)
{
	g_autoptr(GPtrArray) conflicts = NULL;

	note_conflicts(&conflicts, use, NULL);
	for (unsigned i = 0; conflicts && i < conflicts->len; i++)
		if (!await_done(conflicts->pdata[i], err))
			return false;
	return true;
}

/* Whether the use already comes after all that it must, by an earlier one in the same batch. */
static bool is_recorded(const struct batch *batch, struct use use)
{
	const struct resource *resource = use.resource;

	if (use.writes)
		return resource->writer == batch && !resource->readers;
	return resource->writer == batch || (resource->readers && resource->readers->data == batch);
}

static int compare_queue(const void *batch, const void *queue)
{
	return ((const struct batch *)batch)->queue != queue;
}

static void record_use(struct batch *batch, struct use use)
{
	struct resource *resource = use.resource;

	if (is_recorded(batch, use))
		return;
	resource_ref(resource);
	g_array_append_val(batch->uses, use);
	if (use.writes) {
		resource->writer = batch;
		g_slist_free(g_steal_pointer(&resource->readers));
		return;
	}

	GSList *earlier = g_slist_find_custom(resource->readers, batch->queue, compare_queue);
	if (earlier)
		resource->readers = g_slist_delete_link(resource->readers, earlier);
	resource->readers = g_slist_prepend(resource->readers, batch);
}

static void record_write(struct batch *batch, struct use use)
{
	struct write write = { use.resource, batch->commands->len };

	if (!use.writes || !use.resource->can_spoil)
		return;
	if (!batch->writes)
		batch->writes = g_array_new(FALSE, FALSE, sizeof(write));
	g_array_append_val(batch->writes, write);
}

/* The scheduler holds the one reference, until the batch is done. */
static struct batch *start_batch(struct queue *queue, struct scheduler *scheduler, GPtrArray *after)
{
	struct batch *batch = g_rc_box_new0(struct batch);

	if (queue->last)
		note_batch(&after, queue->last);
	*batch = (struct batch){ .queue = queue_ref(queue),
				 .scheduler = scheduler,
				 .commands = g_byte_array_sized_new(512),
				 .uses = g_array_new(FALSE, FALSE, sizeof(struct use)),
				 .after = after,
				 .lane = -1 };
	queue->last = batch;
	queue->unfinished++;
	scheduler_add(scheduler, batch);
	return batch;
}

static void clear_launch(void *launch)
{
	g_ref_string_release(((struct batch_launch *)launch)->origin.kernel);
}

static void record_launch(struct batch *batch, const struct origin *origin)
{
	struct batch_launch launch = { batch->commands->len, *origin };

	if (!batch->launches) {
		batch->launches = g_array_new(FALSE, FALSE, sizeof(launch));
		g_array_set_clear_func(batch->launches, clear_launch);
		scheduler_note_slow(batch->scheduler);
	}
	g_ref_string_acquire(origin->kernel);
	g_array_append_val(batch->launches, launch);
	batch->activity = (struct activity){ ACTIVITY_LAUNCH, origin->kernel };
}

void queue_add(struct queue *queue, struct scheduler *scheduler, const struct command *command,
	       const struct use *uses, unsigned use_count, const struct origin *origin)
{
	struct batch *batch = queue->last;
	bool alone = scheduler_watches_commands(scheduler);
	GPtrArray *after = NULL;

	if (batch && (alone || batch->command_count >= FIRST_BATCH_COMMANDS * queue->unfinished ||
		      batch->commands->len + command->size > BATCH_BYTES))
		batch->closed = true;

	/* A batch waits only for older ones, so there can be no cycle. */
	bool open = batch && !batch->closed;
	for (unsigned i = 0; i < use_count; i++)
		if (!open || !is_recorded(batch, uses[i]))
			note_conflicts(&after, uses[i], queue);
	if (!open || after)
		batch = start_batch(queue, scheduler, after);

	for (unsigned i = 0; i < use_count; i++) {
		record_use(batch, uses[i]);
		if (!command->essential && !queue->spoils_nothing)
			record_write(batch, uses[i]);
	}
	if (origin)
		record_launch(batch, origin);
	g_byte_array_append(batch->commands, (const uint8_t *)command, command->size);
	batch->command_count++;
	batch->alone = batch->closed = alone;
	if (queue->tap && !command->essential)
		g_byte_array_append(queue->tap, (const uint8_t *)command, command->size);
}

void queue_describe(struct queue *queue, enum activity_kind kind, const char *name, uint64_t bytes)
{
	queue->last->activity = (struct activity){ kind, name, .bytes = bytes };
}

void queue_follow(struct queue *queue, struct queue *other)
{
	GPtrArray *after = NULL;

	if (!other->last || other == queue)
		return;
	note_batch(&after, other->last);
	start_batch(queue, other->last->scheduler, after);
}

struct batch *queue_add_turn(struct queue *queue, struct scheduler *scheduler, struct use use)
{
	GPtrArray *after = NULL;

	note_conflicts(&after, use, queue);

	struct batch *turn = start_batch(queue, scheduler, after);
	turn->closed = true;
	turn->turn = TURN_AWAITED;
	scheduler_note_slow(scheduler);
	record_use(turn, use);
	record_write(turn, use);
	return batch_ref(turn);
}

bool turn_await(struct batch *turn, struct error *err)
{
	while (turn->turn == TURN_AWAITED && !turn->done)
		if (!task_wait_cancellable(&turn->waiters, err))
			return false;
	if (turn->done)
		*err = *turn->queue->error;
	return !turn->done;
}

void turn_end(struct batch *turn, const struct error *failure)
{
	if (turn && !turn->done && turn->turn == TURN_GRANTED)
		scheduler_end_turn(turn->scheduler, turn, failure);
	else if (turn)
		turn->turn = TURN_ABANDONED;
	batch_unref(turn);
}

bool batch_await(struct batch *batch, struct error *err)
{
	AUTO(batch) held = batch_ref(batch);

	if (!await_done(batch, err))
		return false;
	if (batch->failed)
		*err = *batch->queue->error;
	return !batch->failed;
}

bool queue_await(struct queue *queue, struct error *err)
{
	if (queue->last)
		return batch_await(queue->last, err);
	if (queue->error)
		*err = *queue->error;
	return !queue->error;
}

static void end_use(struct batch *batch, struct resource *resource)
{
	if (resource->writer == batch)
		resource->writer = NULL;
	resource->readers = g_slist_remove(resource->readers, batch);
	resource_unref(resource);
}

void batch_complete(struct batch *batch, const struct error *cause, uint32_t dropped)
{
	struct queue *queue = batch->queue;

	if (cause && !queue->error)
		queue->error = g_memdup2(cause, sizeof(*cause));
	batch->done = true;
	batch->failed = queue->error != NULL;
	queue->unfinished--;
	if (queue->last == batch)
		queue->last = NULL;

	for (unsigned i = 0; batch->writes && i < batch->writes->len; i++) {
		const struct write *write = &g_array_index(batch->writes, struct write, i);

		write->resource->spoiled |= write->offset >= dropped;
	}
	g_clear_pointer(&batch->writes, g_array_unref);
	for (unsigned i = 0; i < batch->uses->len; i++)
		end_use(batch, g_array_index(batch->uses, struct use, i).resource);
	g_clear_pointer(&batch->uses, g_array_unref);
	g_clear_pointer(&batch->after, g_ptr_array_unref);
	g_clear_pointer(&batch->launches, g_array_unref);
	g_clear_pointer(&batch->commands, g_byte_array_unref);
	task_wake_all(&batch->waiters);
	batch_unref(batch);
}
