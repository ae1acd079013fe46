#include "command/routine_call.h"

#include "command/buffer_verbs.h"
#include "engine/routines.h"
#include "memory/copy.h"

struct routine_call {
	struct runner *runner;
	struct routine routine;
	struct buffer *buffers[ROUTINE_ARRAYS]; /* good until the next wait */
	unsigned count;
	struct planned_routine *planned; /* referenced; or NULL */
	struct storage *workspace;	 /* likewise */
};

/* Gives one that is not yet ready for the device, or NULL. */
static bool find_buffers(struct routine_call *call, char *const *names, struct buffer **unready,
			 struct error *err)
{
	const struct buffer_finder *finder = call->runner->finder;
	uint64_t offsets = ROUTINE_ALIGNMENT;

	*unready = NULL;
	for (call->count = 0; call->count < ROUTINE_ARRAYS && names[call->count]; call->count++) {
		struct buffer *buffer = call->buffers[call->count] =
			finder->find(finder, names[call->count], err);

		if (!buffer || !buffer_is_whole(buffer, err))
			return false;
		if (buffer_suits_kernel(buffer))
			offsets |= buffer_kernel_storage(buffer)->place.offset;
		else
			*unready = buffer;
	}
	call->routine.alignment = offsets & -offsets;
	return true;
}

static void drop_plan(struct routine_call *call)
{
	planned_routine_unref(g_steal_pointer(&call->planned));
	storage_unref(g_steal_pointer(&call->workspace));
}

static WAITS bool make_plan(struct routine_call *call, struct error *err)
{
	AUTO(engine) engine = engine_ref(buffer_kernel_storage(call->buffers[ROUTINE_OUT])->engine);

	drop_plan(call);
	if (!(call->planned = engine_plan_routine(engine, &call->routine, err)))
		return false;
	while (call->planned->workspace &&
	       !(call->workspace = storage_allocate(engine, engine->device_pool,
						    call->planned->workspace, 0, err)))
		if (!runner_await_more_memory(call->runner, err))
			return false;
	return engine_is_alive(engine, err);
}

/* Waits until the buffers, the plan and its workspace are all ready at one moment. */
static WAITS bool prepare(struct routine_call *call, char *const *names, struct error *err)
{
	for (struct buffer *unready; find_buffers(call, names, &unready, err);) {
		if (!unready && call->planned &&
		    call->planned->routine.alignment == call->routine.alignment)
			return engine_is_alive(call->planned->engine, err);
		if (unready ? !buffer_prepare_for_kernel(unready, err) : !make_plan(call, err))
			break;
	}
	return false;
}

static void submit(const struct routine_call *call)
{
	struct planned_routine *planned = call->planned;
	struct queue *queue = call->runner->queue;
	struct routine_command command = { { sizeof(command), COMMAND_ROUTINE }, planned->handle };
	struct use uses[ROUTINE_ARRAYS + 2] = { { &planned->resource, true } };
	unsigned use_count = 1;

	for (unsigned i = 0; i < call->count; i++) {
		struct buffer *buffer = call->buffers[i];
		bool writes = i == ROUTINE_OUT || call->routine.kind == ROUTINE_INVERSE_REAL_FFT;

		buffer_use(buffer, queue, buffer->contents.size, writes);
		buffer_update_device_copy(buffer, queue, false);
		command.arrays[i] = buffer_kernel_storage(buffer)->place;
		uses[use_count++] = storage_use(buffer_kernel_storage(buffer), writes);
	}
	if (call->workspace) {
		command.workspace = call->workspace->place;
		uses[use_count++] = storage_use(call->workspace, true);
	}
	queue_add(queue, planned->engine->scheduler, &command.head, uses, use_count,
		  &(struct origin){ planned->title, call->runner->line });
	queue_describe(queue, ACTIVITY_LAUNCH, planned->title, 0);
	buffer_update_device_copy(call->buffers[ROUTINE_OUT], queue, true);
	call->runner->has_added = true;
}

WAITS bool routine_add(struct runner *runner, const struct routine *routine, char *const *names,
		       struct error *err)
{
	struct routine_call call = { runner, *routine };
	bool is_ready = prepare(&call, names, err);

	if (is_ready)
		submit(&call);
	drop_plan(&call);
	return is_ready ||
	       fail_within(err, "%s", routine->kind == ROUTINE_PRODUCT ? "matmul" : "fft");
}
