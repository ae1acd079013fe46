#include "engine/routines.h"

#include "engine/regions.h"

#include <string.h>

#define MOST_KEPT 32

static void destroy(struct resource *resource)
{
	struct planned_routine *planned = (struct planned_routine *)resource;

	worker_post(planned->engine->worker,
		    (struct call){ .kind = CALL_FORGET_ROUTINE, .handle = planned->handle });
	engine_unref(planned->engine);
	g_ref_string_release(planned->title);
	g_free(planned);
}

void planned_routine_unref(struct planned_routine *planned)
{
	if (planned)
		resource_unref(&planned->resource);
}

static struct planned_routine *recall(struct engine *engine, const struct routine *routine)
{
	for (GList *link = engine->recent_routines.head; link; link = link->next) {
		struct planned_routine *planned = link->data;

		if (memcmp(&planned->routine, routine, sizeof(*routine)) != 0)
			continue;
		g_queue_unlink(&engine->recent_routines, link);
		g_queue_push_head_link(&engine->recent_routines, link);
		resource_ref(&planned->resource);
		return planned;
	}
	return NULL;
}

static void keep(struct engine *engine, struct planned_routine *planned)
{
	resource_ref(&planned->resource);
	g_queue_push_head(&engine->recent_routines, planned);
	if (engine->recent_routines.length > MOST_KEPT)
		planned_routine_unref(g_queue_pop_tail(&engine->recent_routines));
}

static WAITS bool ask_for_plan(struct engine *engine, const struct routine *routine,
			       struct answer *answer, struct error *err)
{
	const struct call call = { .kind = CALL_PLAN_ROUTINE };
	g_autoptr(GBytes) content = g_bytes_new(routine, sizeof(*routine));

	if (engine_call_with(engine, call, content, answer, err))
		return true;
	if (err->code != ENOSPC)
		return false;
	/* A library takes the memory for its tables from the driver, and not from the pool. */
	regions_await_returns(engine);
	return engine_call_with(engine, call, content, answer, err);
}

WAITS struct planned_routine *engine_plan_routine(struct engine *engine,
						  const struct routine *routine, struct error *err)
{
	struct planned_routine *planned = recall(engine, routine);
	struct answer answer;

	if (planned || !ask_for_plan(engine, routine, &answer, err))
		return planned;
	planned = g_new(struct planned_routine, 1);
	*planned = (struct planned_routine){
		.engine = engine_ref(engine),
		*routine,
		answer.handle,
		answer.size,
		g_ref_string_new(routine->kind == ROUTINE_PRODUCT ? "eval/matmul" : "eval/fft")
	};
	resource_init(&planned->resource, destroy);
	if (!engine->end.code)
		keep(engine, planned);
	return planned;
}

void engine_forget_routines(struct engine *engine)
{
	while (engine->recent_routines.length)
		planned_routine_unref(g_queue_pop_head(&engine->recent_routines));
}
