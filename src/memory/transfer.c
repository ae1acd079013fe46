#include "memory/transfer.h"

#include "async/parallel.h"
#include "base/memfd.h"
#include "base/outside.h"
#include "base/units.h"
#include "engine/staging.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

/* A file system takes one write to a file at a time, so more would only queue up. */
#define SAVING_THREADS 2
#define DIRECT_CHUNK (8 * MIB)

struct transfer {
	struct parallel parallel;
	bool loads;
	char *path;
	char *key;		 /* see outside_key(); NULL if it is not needed */
	struct file_order order; /* but for its path, which does not last */
	int fd;			 /* of the file to load */
	struct replacement replacement;
	struct storage *storage;    /* an alias */
	struct engine *reserved_in; /* that has set a stage aside for it; or NULL */
	struct resource *loaded;    /* the storage behind that alias */
	struct batch *turn;
	struct memory_space *space; /* referenced while it is among the saves there */
	struct error error;	    /* of a step off-thread; code 0 if it succeeded */
};

struct chunk {
	struct transfer *transfer;
	uint8_t *memory;
	uint64_t offset, size;
	struct error *err;
	bool moved;
};

/* Off-thread. */
static void open_file(void *data)
{
	struct transfer *transfer = data;
	pid_t client = transfer->order.client;
	uint64_t size = 0, start = transfer->order.start;

	if (!transfer->loads) {
		if (replacement_start(&transfer->replacement, client, transfer->path,
				      &transfer->error) &&
		    start && ftruncate(transfer->replacement.fd, (off_t)start))
			(void)fail_errno(&transfer->error, transfer->path);
		return;
	}
	transfer->fd = outside_open(client, transfer->path, &size, &transfer->error);
	if (transfer->fd >= 0 && start > size)
		error_set(&transfer->error, EINVAL,
			  "offset %" PRIu64 " is past the end of %s, which has %" PRIu64 " bytes",
			  start, transfer->path, size);
	transfer->parallel.size = size - MIN(start, size);
}

/* Off-thread. */
static void find_key(void *data)
{
	struct transfer *transfer = data;

	transfer->key = outside_key(transfer->order.client, transfer->path);
}

/* Off-thread. */
static void close_file(void *data)
{
	struct transfer *transfer = data;

	if (!transfer->loads && !transfer->error.code)
		replacement_commit(&transfer->replacement, &transfer->error);
	if (!transfer->loads)
		replacement_finish(&transfer->replacement);
	else if (transfer->fd >= 0)
		close(transfer->fd);
}

/* Off-thread. Writing is faster into blocks that are there already. */
static void set_blocks_aside(void *data)
{
	struct transfer *transfer = data;

	fallocate(transfer->replacement.fd, 0, (off_t)transfer->order.start,
		  (off_t)transfer->parallel.size);
}

/* Off-thread. */
static void move_chunk(void *data)
{
	struct chunk *chunk = data;
	const struct transfer *transfer = chunk->transfer;
	off_t offset = (off_t)(transfer->order.start + chunk->offset);

	chunk->moved = transfer->loads ? read_exactly(transfer->fd, chunk->memory, chunk->size,
						      offset, chunk->err)
				       : write_exactly(transfer->replacement.fd, chunk->memory,
						       chunk->size, offset, chunk->err);
	if (!chunk->moved)
		error_prefix(chunk->err, "%s", transfer->path);
}

/* With no stage between: the worker's threads use the file and the memory themselves. */
static WAITS bool move_directly(struct parallel *parallel, struct error *err)
{
	const struct transfer *transfer = (struct transfer *)parallel;
	const struct storage *storage = transfer->storage;
	struct call call = { .kind = transfer->loads ? CALL_READ : CALL_WRITE,
			     .handle = storage->place.region };
	struct answer answer;

	for (uint64_t offset; parallel_next_chunk(parallel, DIRECT_CHUNK, &offset, &call.size);) {
		call.offset = storage->place.offset + offset;
		call.file_offset = transfer->order.start + offset;
		if (!worker_call(storage->engine->worker, call,
				 transfer->loads ? transfer->fd : transfer->replacement.fd, &answer,
				 err))
			return fail_within(err, "%s", transfer->path);
	}
	return true;
}

static WAITS bool move_through_stage(struct transfer *transfer, struct queue *queue, bool *more,
				     struct error *err)
{
	AUTO(stage)
	stage = (transfer->reserved_in ? stage_take_reserved
				       : stage_take)(transfer->storage->engine, err);
	struct chunk chunk = { transfer, stage ? stage->memory : NULL, .err = err };

	*more = stage && parallel_next_chunk(&transfer->parallel, stage->storage.capacity,
					     &chunk.offset, &chunk.size);
	if (!*more)
		return stage != NULL;

	struct span staged = { &stage->storage, 0 }, stored = { transfer->storage, chunk.offset };
	if (!transfer->loads) {
		storage_copy(queue, staged, stored, chunk.size);
		if (!queue_await(queue, err))
			return false;
	}
	task_offload(move_chunk, &chunk);
	if (!chunk.moved || !engine_is_alive(transfer->storage->engine, err))
		return false;
	if (transfer->loads)
		storage_copy(queue, stored, staged, chunk.size);
	return true;
}

static WAITS bool move_chunks(struct parallel *parallel, struct error *err)
{
	AUTO(queue) queue = queue_create(QUEUE_INTERNAL);
	struct error ignored;
	bool moved = true;

	for (bool more = true; moved && more;)
		moved = move_through_stage((struct transfer *)parallel, queue, &more, err);
	return queue_await(queue, moved ? err : &ignored) && moved;
}

static WAITS bool move_all(struct transfer *transfer, struct error *err)
{
	const struct settings *settings = transfer->storage->engine->settings;
	unsigned threads = MIN(parallel_threads(transfer->parallel.size, settings->staging_size),
			       transfer->loads ? settings->staging_count / 2 : SAVING_THREADS);
	struct engine *engine = transfer->storage->engine;
	struct profile *profile = engine->supervisor->profile;
	int64_t start = profile_begin(profile);

	g_queue_push_tail(&engine->transfers, transfer);
	if (!transfer->loads)
		task_offload(set_blocks_aside, transfer);

	bool moved = parallel_run(&transfer->parallel,
				  transfer->storage->host_visible ? move_directly : move_chunks,
				  threads, err);
	g_queue_remove(&engine->transfers, transfer);
	if (!moved)
		return false;
	profile_end(profile, start, transfer->loads ? ACTIVITY_LOAD : ACTIVITY_SAVE, transfer->path,
		    transfer->parallel.size);
	return true;
}

static void release_reservation(struct transfer *transfer)
{
	AUTO(engine) engine = g_steal_pointer(&transfer->reserved_in);

	if (engine)
		staging_unreserve(engine);
}

static void transfer_free(struct transfer *transfer)
{
	if (transfer->space)
		g_queue_remove(&transfer->space->saves, transfer);
	space_unref(transfer->space);
	release_reservation(transfer);
	storage_unref(transfer->storage);
	g_free(transfer->key);
	g_free(transfer->path);
	g_free(transfer);
}

/* Returns whether all went well, and otherwise says what did not. */
static WAITS bool transfer_end(struct transfer *transfer, struct error *err)
{
	task_offload(close_file, transfer);

	bool succeeded = !transfer->error.code;
	if (!succeeded)
		*err = transfer->error;
	transfer_free(transfer);
	return succeeded;
}

static WAITS void run_transfer(void *data)
{
	struct transfer *transfer = data;
	struct batch *turn = transfer->turn;
	const char *verb = transfer->loads ? "load" : "save";
	uint64_t line = transfer->order.line;
	struct error err;

	if (!turn_await(turn, &err)) {
		transfer->error = err;
	} else if (!move_all(transfer, &err)) {
		transfer->error = err;
		if (transfer->loads && storage_is_alive(transfer->storage))
			transfer->loaded->lost = WRITE_FAILED;
	}

	bool succeeded = transfer_end(transfer, &err) ||
			 fail_within(&err, "line %" PRIu64 ": %s", line, verb);
	turn_end(turn, succeeded ? NULL : &err);
}

static struct transfer *transfer_create(bool loads, struct file_order order)
{
	struct transfer *transfer = g_new0(struct transfer, 1);

	transfer->loads = loads;
	transfer->path = g_strdup(order.path);
	transfer->order = order;
	transfer->order.path = NULL;
	transfer->fd = -1;
	return transfer;
}

/* Returns the turn of the latest unfinished save to the transfer's file, or NULL. */
static struct batch *pending_save(const struct memory_space *space, const struct transfer *transfer)
{
	for (GList *link = space->saves.tail; link && transfer->key; link = link->prev) {
		const struct transfer *save = link->data;

		if (!batch_is_done(save->turn) && !strcmp(save->key, transfer->key))
			return save->turn;
	}
	return NULL;
}

/* However that ends. */
static WAITS bool await_pending_save(const struct memory_space *space,
				     const struct transfer *transfer, struct error *err)
{
	struct batch *turn = pending_save(space, transfer);

	return !turn || batch_await(turn, err) || task_is_wanted(err);
}

static void transfer_start(struct transfer *transfer, struct queue *queue, struct storage *storage,
			   struct batch *earlier)
{
	transfer->storage = storage_alias(storage);
	transfer->turn = storage_add_turn(queue, storage, transfer->loads, earlier);
	task_start(run_transfer, transfer);
}

static bool lacks_reservation(const struct transfer *transfer, const struct buffer *buffer)
{
	const struct storage *storage = buffer->contents.storage;

	return storage && !storage->host_visible && transfer->reserved_in != storage->engine;
}

static WAITS bool reserve_stage(struct transfer *transfer, const struct buffer *buffer,
				struct error *err)
{
	AUTO(engine) engine = engine_ref(buffer->contents.storage->engine);

	release_reservation(transfer);
	if (staging_reserve(engine, err))
		transfer->reserved_in = g_steal_pointer(&engine);
	return transfer->reserved_in != NULL;
}

WAITS struct transfer *transfer_open_load(struct memory_space *space, struct file_order order,
					  struct error *err)
{
	struct transfer *transfer = transfer_create(true, order);

	if (space->saves.length)
		task_offload(find_key, transfer);
	if (await_pending_save(space, transfer, err))
		task_offload(open_file, transfer);
	else
		transfer->error = *err;
	if (!transfer->error.code)
		return transfer;
	transfer_end(transfer, err);
	return NULL;
}

uint64_t transfer_size(const struct transfer *transfer)
{
	return transfer->parallel.size;
}

static bool fits(const struct transfer *transfer, const struct buffer *buffer)
{
	return buffer->contents.size == transfer_size(transfer) && buffer_is_bound(buffer) &&
	       !lacks_reservation(transfer, buffer);
}

/* The buffer's size changes only once all memory is at hand. */
WAITS bool transfer_fit(struct transfer *transfer, struct buffer *buffer, struct error *err)
{
	uint64_t size = transfer_size(transfer);

	if (!size && !buffer->contents.size)
		return true;
	if ((!size || buffer_is_lost(buffer)) && !buffer_resize(buffer, 0, err))
		return false;
	/* Each step may wait, and undo what an earlier one has done. */
	while (size && !fits(transfer, buffer)) {
		if (!buffer_reserve(buffer, size, false, err) || !buffer_bind(buffer, err))
			return false;
		if (lacks_reservation(transfer, buffer) && !reserve_stage(transfer, buffer, err))
			return false;
		if (buffer->contents.size != size && !buffer_resize(buffer, size, err))
			return false;
	}
	return buffer_is_whole(buffer, err);
}

static WAITS void cancel(void *data)
{
	struct error unused;

	transfer_end(data, &unused);
}

void transfer_cancel(struct transfer *transfer)
{
	task_start(cancel, transfer);
}

static void lose_unless_loaded(void *data, bool succeeded)
{
	AUTO(storage) storage = data;

	if (!succeeded)
		storage->resource.lost = WRITE_FAILED;
}

void transfer_start_load(struct transfer *transfer, struct queue *queue, struct buffer *buffer,
			 bool is_new)
{
	struct storage *storage = buffer->contents.storage;
	uint64_t size = transfer_size(transfer);

	if (!size) {
		buffer_use(buffer, queue, 0, true);
		transfer_cancel(transfer);
		return;
	}
	g_assert(fits(transfer, buffer));

	/* A load that is dropped must not show what the memory held for its last user. */
	bool is_zeroed = queue->last && !is_new;
	bool skips_zeroing =
		!is_zeroed && buffer->type->needs_zeroing && buffer->contents.written < size;
	if (is_zeroed)
		buffer_use(buffer, queue, size, true);
	buffer_overwrite(buffer, queue, 0, size);
	transfer->loaded = &storage->resource;
	transfer_start(transfer, queue, storage, NULL);
	if (skips_zeroing)
		queue_observe(queue, lose_unless_loaded, storage_ref(storage));
}

static WAITS bool prepare_save(struct transfer *transfer, struct queue *queue,
			       struct buffer *buffer, struct error *err)
{
	task_offload(open_file, transfer);
	if (transfer->error.code) {
		*err = transfer->error;
		return false;
	}
	transfer->key = g_strdup(transfer->replacement.key);
	/* An empty buffer has nothing to take a turn on, so its writer waits instead. */
	if (!buffer->contents.size &&
	    (!queue_await(queue, err) || !await_pending_save(buffer->space, transfer, err)))
		return false;
	return buffer_bind(buffer, err) && buffer_is_whole(buffer, err);
}

WAITS bool transfer_save(struct queue *queue, struct buffer *buffer, struct file_order order,
			 struct error *err)
{
	AUTO(entry) held = entry_ref(buffer->entry);
	struct transfer *transfer = transfer_create(false, order);

	if (!prepare_save(transfer, queue, buffer, err))
		transfer->error = *err;
	if (transfer->error.code || !buffer->contents.size)
		return transfer_end(transfer, err);
	transfer->parallel.size = buffer->contents.size;
	buffer_use(buffer, queue, buffer->contents.size, false);
	transfer_start(transfer, queue, buffer->contents.storage,
		       pending_save(buffer->space, transfer));
	transfer->space = space_ref(buffer->space);
	g_queue_push_tail(&buffer->space->saves, transfer);
	return true;
}

bool transfers_append_progress(GString *text, const struct engine *engine)
{
	const struct transfer *transfer =
		engine->transfers.head ? engine->transfers.head->data : NULL;

	if (transfer)
		g_string_append_printf(text, "%s %" PRIu64 " of %" PRIu64 " bytes: %s",
				       transfer->loads ? "loading" : "saving",
				       transfer->parallel.next, transfer->parallel.size,
				       transfer->path);
	return transfer != NULL;
}
