#include "engine/batch.h"

#include "engine/queue.h"

struct recorded_use {
	struct resource *resource;
	GList *reader;	      /* among the resource's readers, or NULL for a write */
	uint64_t write_count; /* of the resource; the next write frees `reader` */
	uint64_t time;	      /* by failure_clock() */
};

struct recorded_write {
	struct resource *resource;
	uint32_t offset; /* of its command */
};

struct batch *batch_create(struct queue *queue, struct scheduler *scheduler, enum batch_kind kind,
			   GPtrArray *after)
{
	struct batch *batch = g_rc_box_new(struct batch);

	*batch = (struct batch){ kind,
				 kind == BATCH_TURN ? BATCH_WAITING : BATCH_OPEN,
				 queue_ref(queue),
				 scheduler,
				 g_byte_array_sized_new(512),
				 .uses = g_array_new(FALSE, FALSE, sizeof(struct recorded_use)),
				 .after = after };
	return batch;
}

struct batch *batch_ref(struct batch *batch)
{
	return g_rc_box_acquire(batch);
}

static void batch_finish(void *data)
{
	struct batch *batch = data;

	failure_unref(batch->failure);
	queue_unref(batch->queue);
}

void batch_unref(struct batch *batch)
{
	if (batch)
		g_rc_box_release_full(batch, batch_finish);
}

void batch_close(struct batch *batch)
{
	if (batch->state == BATCH_OPEN)
		batch->state = BATCH_WAITING;
}

/* A batch that is listed twice does no harm, and looking for it would take long. */
void batch_list_add(GPtrArray **list, struct batch *batch)
{
	if (!*list)
		*list = g_ptr_array_new_with_free_func((GDestroyNotify)batch_unref);
	if (!(*list)->len || (*list)->pdata[(*list)->len - 1] != batch)
		g_ptr_array_add(*list, batch_ref(batch));
	batch_close(batch);
}

void batch_list_add_conflicts(GPtrArray **list, struct use use, const struct queue *own)
{
	struct batch *writer = use.resource->writer;

	if (writer && writer->queue != own)
		batch_list_add(list, writer);
	for (GList *link = use.writes ? use.resource->readers.head : NULL; link; link = link->next)
		if (((struct batch *)link->data)->queue != own)
			batch_list_add(list, link->data);
}

bool batch_covers_use(const struct batch *batch, struct use use)
{
	const struct resource *resource = use.resource;
	const GList *reader = resource->readers.head;

	if (use.writes)
		return resource->writer == batch && !reader;
	return resource->writer == batch || (reader && reader->data == batch);
}

static void record_use(struct batch *batch, struct use use)
{
	struct resource *resource = use.resource;

	resource_ref(resource);
	resource->use_count++;
	if (use.writes) {
		resource->writer = batch;
		resource->write_count++;
		g_queue_clear(&resource->readers);
	} else {
		g_queue_push_head(&resource->readers, batch);
	}

	struct recorded_use recorded = { resource, resource->readers.head, resource->write_count,
					 failure_clock() };
	g_array_append_val(batch->uses, recorded);
}

void batch_add_use(struct batch *batch, struct use use, bool is_essential)
{
	struct recorded_write write = { use.resource, batch->commands->len };

	if (!batch_covers_use(batch, use))
		record_use(batch, use);
	if (!use.writes || !use.resource->holds_data || is_essential ||
	    batch->queue->kind == QUEUE_AWAITED)
		return;
	if (!batch->writes)
		batch->writes = g_array_new(FALSE, FALSE, sizeof(write));
	g_array_append_val(batch->writes, write);
}

static void clear_origin(void *origin)
{
	g_ref_string_release(((struct batch_origin *)origin)->origin.kernel);
}

static void record_origin(struct batch *batch, const struct origin *origin)
{
	struct batch_origin recorded = { batch->commands->len, *origin };

	if (!batch->origins) {
		batch->origins = g_array_new(FALSE, FALSE, sizeof(recorded));
		g_array_set_clear_func(batch->origins, clear_origin);
	}
	g_ref_string_acquire(origin->kernel);
	g_array_append_val(batch->origins, recorded);
}

void batch_add_command(struct batch *batch, const struct command *command,
		       const struct origin *origin)
{
	g_assert(batch->state == BATCH_OPEN);
	if (origin)
		record_origin(batch, origin);
	g_byte_array_append(batch->commands, (const uint8_t *)command, command->size);
	batch->command_count++;
	if (batch->kind == BATCH_WATCHED)
		batch_close(batch);
}

const struct batch *batch_previous(const struct batch *batch)
{
	for (unsigned i = 0; batch->after && i < batch->after->len; i++) {
		const struct batch *earlier = batch->after->pdata[i];

		if (earlier->queue == batch->queue && !batch_is_done(earlier))
			return earlier;
	}
	return NULL;
}

static struct failure *failed_prerequisite(const struct batch *batch)
{
	for (unsigned i = 0; batch->prerequisites && i < batch->prerequisites->len; i++) {
		const struct batch *awaited = batch->prerequisites->pdata[i];

		if (awaited->state == BATCH_FAILED)
			return queue_failure_of_wait(awaited->queue, awaited->queue->failure,
						     batch->wait_line);
	}
	return NULL;
}

static struct failure *unusable_resource(const struct batch *batch)
{
	for (unsigned i = 0; i < batch->uses->len; i++) {
		const struct recorded_use *use =
			&g_array_index(batch->uses, struct recorded_use, i);
		const struct resource *resource = use->resource;
		const struct failure *other =
			resource->held_back_by ? resource_held_back(resource, use->time) : NULL;
		struct error err;

		if (resource->lost)
			error_set(&err, EIO, "the contents of a buffer were lost when %s",
				  resource->lost);
		else if (other)
			error_set(&err, EIO,
				  "a buffer was not written, because another queue failed (%s)",
				  other->text);
		else
			continue;
		return failure_create(&err, NULL);
	}
	return NULL;
}

bool batch_must_be_dropped(struct batch *batch)
{
	if (!batch->failure)
		batch->failure = failed_prerequisite(batch);
	if (!batch->failure)
		batch->failure = unusable_resource(batch);
	return batch->failure || batch->queue->failure;
}

static void note_writes_begun(const struct batch *batch)
{
	for (unsigned i = 0;
	     batch->writes && batch->queue->kind == QUEUE_NAMED && i < batch->writes->len; i++) {
		struct resource *resource =
			g_array_index(batch->writes, struct recorded_write, i).resource;

		resource->has_more_writers = resource_has_other_writer(resource, batch->queue);
		if (!resource->first_writer)
			resource->first_writer = batch->queue;
	}
}

void batch_set_sent(struct batch *batch, unsigned lane, uint32_t sequence, bool is_dropped)
{
	const struct batch *previous = batch_previous(batch);
	bool may_fail = batch->origins || is_dropped ||
			(previous && previous->state == BATCH_SENT_MAY_FAIL);

	g_assert(batch->kind != BATCH_TURN && batch->state <= BATCH_WAITING);
	/* What an awaited queue drops is held back from nobody, so nobody needs to see it end. */
	batch->state =
		may_fail && batch->queue->kind != QUEUE_AWAITED ? BATCH_SENT_MAY_FAIL : BATCH_SENT;
	batch->lane = lane;
	batch->sequence = sequence;
	if (!is_dropped)
		note_writes_begun(batch);
}

void batch_set_granted(struct batch *turn)
{
	g_assert(turn->kind == BATCH_TURN && turn->state == BATCH_WAITING);
	turn->state = BATCH_GRANTED;
	note_writes_begun(turn);
	task_wake_all(&turn->waiters);
}

void batch_set_abandoned(struct batch *turn)
{
	g_assert(turn->kind == BATCH_TURN && turn->state == BATCH_WAITING);
	turn->state = BATCH_ABANDONED;
}

static void mark_dropped_writes(const struct batch *batch, int64_t refused)
{
	for (unsigned i = 0; batch->writes && i < batch->writes->len; i++) {
		const struct recorded_write *write =
			&g_array_index(batch->writes, struct recorded_write, i);

		if (write->offset < refused)
			continue;
		if (batch->queue->kind == QUEUE_NAMED)
			resource_hold_back(write->resource, batch->queue->failure);
		else
			write->resource->lost = WRITE_FAILED;
	}
}

static void end_use(struct batch *batch, const struct recorded_use *use)
{
	struct resource *resource = use->resource;

	if (resource->writer == batch)
		resource->writer = NULL;
	if (use->reader && use->write_count == resource->write_count)
		g_queue_delete_link(&resource->readers, use->reader);
	resource->use_count--;
	resource_unref(resource);
}

static void release_contents(struct batch *batch)
{
	for (unsigned i = 0; i < batch->uses->len; i++)
		end_use(batch, &g_array_index(batch->uses, struct recorded_use, i));
	g_clear_pointer(&batch->uses, g_array_unref);
	g_clear_pointer(&batch->writes, g_array_unref);
	g_clear_pointer(&batch->after, g_ptr_array_unref);
	g_clear_pointer(&batch->prerequisites, g_ptr_array_unref);
	g_clear_pointer(&batch->origins, g_array_unref);
	g_clear_pointer(&batch->commands, g_byte_array_unref);
}

void batch_complete(struct batch *batch, const struct error *error, int64_t refused)
{
	struct queue *queue = batch->queue;

	g_assert(!batch_is_done(batch));
	if ((queue->failure || batch->failure) && refused != ENGINE_ENDED)
		refused = NOTHING_RAN;
	if (!queue->failure && (batch->failure || error))
		queue->failure =
			batch->failure ? failure_ref(batch->failure) : failure_create(error, NULL);
	batch->state = queue->failure ? BATCH_FAILED : BATCH_SUCCEEDED;
	if (queue->failure && refused != ENGINE_ENDED)
		mark_dropped_writes(batch, refused);
	release_contents(batch);
	queue_note_completion(queue, batch, refused);
	task_wake_all(&batch->waiters);
}
