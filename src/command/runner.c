#include "command/runner.h"

#include <inttypes.h>

/* Batches in a queue, past which its writer waits. */
#define QUEUE_DEPTH 4096
/* Looking at the clock costs a good part of what the quickest line does. */
#define LINES_BETWEEN_LOOKS 16

void runner_prepend_frames(const struct runner *runner, GString *text)
{
	for (const struct frame *frame = runner->frame; frame; frame = frame->outer) {
		g_autofree char *step = frame->graph_line
						? g_strdup_printf("graphs/%s, line %" PRIu64 ": ",
								  frame->name, frame->graph_line)
						: g_strconcat(frame->name, ": ", NULL);

		g_string_prepend(text, step);
	}
}

WAITS bool runner_await_backlog(struct runner *runner, unsigned batches, struct error *err)
{
	AUTO(queue) queue = queue_ref(runner->queue);

	while (queue->unfinished > batches) {
		AUTO(engine) engine = engine_ref(runner->context->supervisor->engine);

		if (!scheduler_await_progress(engine->scheduler, 0, err))
			return false;
	}
	return true;
}

WAITS bool runner_keep_pace(struct runner *runner, struct error *err)
{
	if (++runner->lines_run % LINES_BETWEEN_LOOKS == 0)
		task_yield_if_due();
	if (runner->queue->failure || runner->context->supervisor->settings.sync)
		return queue_await(runner->queue, err);
	return runner_await_backlog(runner, QUEUE_DEPTH, err);
}

WAITS bool runner_await_earlier(struct runner *runner, struct error *err)
{
	return (!runner->has_added && !runner_is_asynchronous(runner)) ||
	       queue_await(runner->queue, err);
}
