#include "engine/staging.h"

#include "async/loop.h"
#include "base/memfd.h"

#include <sys/mman.h>

/* After so long without a transfer, all but a few stages are freed. */
#define IDLE_MICROSECONDS (5 * G_USEC_PER_SEC)
#define IDLE_STAGES 2

struct staging {
	struct engine *engine;
	GQueue spare; /* the most recently used first */
	unsigned count, kept, reservations;
	struct stage *set_aside; /* while there are reservations; it is not counted */
	struct lock aside_lock;	 /* held while that is in use */
	struct waiters returned;
	struct timer idle;
};

static void stage_destroy(struct staging *staging, struct stage *stage)
{
	worker_post(staging->engine->worker,
		    (struct call){ .kind = CALL_RELEASE, .handle = stage->storage.place.region });
	munmap(stage->memory, stage->storage.capacity);
	g_free(stage);
	staging->count--;
}

static void free_idle_stages(void *data)
{
	struct staging *staging = data;

	while (staging->spare.length > IDLE_STAGES)
		stage_destroy(staging, g_queue_pop_tail(&staging->spare));
}

struct staging *staging_create(struct engine *engine)
{
	struct staging *staging = g_new0(struct staging, 1);

	staging->engine = engine;
	staging->idle = (struct timer){ .expired = free_idle_stages, .data = staging };
	return staging;
}

void staging_trim(struct staging *staging)
{
	timer_stop(&staging->idle);
	while (staging->spare.length)
		stage_destroy(staging, g_queue_pop_head(&staging->spare));
	task_wake_all(&staging->returned);
}

void staging_destroy(struct staging *staging)
{
	staging_trim(staging);
	g_free(staging);
}

static void return_to_pool(struct resource *resource)
{
	struct stage *stage = (struct stage *)resource;
	AUTO(engine) engine = stage->storage.engine;
	struct staging *staging = engine->staging;

	if (stage == staging->set_aside)
		lock_release(&staging->aside_lock);
	else if (engine->end.code || staging->count > engine->settings->staging_count ||
		 stage->storage.capacity != engine->settings->staging_size)
		stage_destroy(staging, stage);
	else
		g_queue_push_head(&staging->spare, stage);
	if (staging->spare.length > IDLE_STAGES)
		timer_start(&staging->idle, IDLE_MICROSECONDS);
	task_wake_all(&staging->returned);
}

static WAITS struct stage *stage_create(struct engine *engine, struct error *err)
{
	struct call call = { .kind = CALL_IMPORT, .size = engine->settings->staging_size };
	g_auto(owned_fd) fd = -1;
	void *memory = memfd_map_new(call.size, &fd, err);
	struct answer answer;

	if (!memory)
		return NULL;
	engine->staging->count++;
	if (!worker_call(engine->worker, call, fd, &answer, err)) {
		engine->staging->count--;
		task_wake_all(&engine->staging->returned);
		munmap(memory, call.size);
		return NULL;
	}

	struct stage *stage = g_new(struct stage, 1);
	*stage = (struct stage){ { .place.region = answer.handle, .capacity = call.size }, memory };
	return stage;
}

WAITS struct stage *stage_take(struct engine *engine, struct error *err)
{
	struct staging *staging = engine->staging;

	while (engine_is_alive(engine, err)) {
		if (!staging->spare.length &&
		    staging->count >= MAX(engine->settings->staging_count, staging->kept + 1)) {
			if (!task_wait_cancellable(&staging->returned, err))
				break;
			continue;
		}

		struct stage *stage = staging->spare.length ? g_queue_pop_head(&staging->spare)
							    : stage_create(engine, err);
		if (stage)
			storage_init(&stage->storage, engine, return_to_pool);
		return stage;
	}
	return NULL;
}

WAITS bool staging_reserve(struct engine *engine, struct error *err)
{
	struct staging *staging = engine->staging;

	staging->reservations++;
	if (staging->set_aside)
		return true;

	AUTO(stage) stage = stage_take(engine, err);
	if (!stage) {
		staging_unreserve(engine);
	} else if (!staging->set_aside) {
		lock_acquire(&staging->aside_lock);
		staging->set_aside = stage;
		staging->count--;
	}
	return stage != NULL;
}

void staging_unreserve(struct engine *engine)
{
	struct staging *staging = engine->staging;

	if (--staging->reservations || !staging->set_aside)
		return;

	AUTO(stage) stage = g_steal_pointer(&staging->set_aside);
	storage_init(&stage->storage, engine, return_to_pool);
	staging->count++;
}

WAITS struct stage *stage_take_reserved(struct engine *engine, struct error *err)
{
	struct staging *staging = engine->staging;
	struct stage *taken = stage_take(engine, err);

	if (taken || err->code != ENOSPC)
		return taken;
	lock_acquire(&staging->aside_lock);

	AUTO(stage) stage = staging->set_aside;
	storage_init(&stage->storage, engine, return_to_pool);
	return engine_is_alive(engine, err) ? g_steal_pointer(&stage) : NULL;
}

void stage_unref(struct stage *stage)
{
	if (stage)
		storage_unref(&stage->storage);
}

bool staging_try_keep(struct staging *staging)
{
	if (staging->kept >= staging->engine->settings->staging_count / 2)
		return false;
	staging->kept++;
	return true;
}

void staging_stop_keeping(struct staging *staging)
{
	staging->kept--;
}

bool staging_has_plenty(const struct staging *staging)
{
	uint64_t most = staging->engine->settings->staging_count;

	return staging->kept < most / 2 && (staging->spare.length || staging->count < most);
}
