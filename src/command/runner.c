#include "command/runner.h"

#include "command/verbs.h"

/* Batches in a queue, past which its writer waits. */
#define QUEUE_DEPTH 4096

bool runner_run_line(struct runner *runner, char *line, struct error *err)
{
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	return supervisor_is_open(runner->context->supervisor, err) &&
	       words_split(line, &words, err) && (!words.count || verb_run(runner, words, err));
}

bool runner_await_backlog(struct runner *runner, unsigned batches, struct error *err)
{
	AUTO(queue) queue = queue_ref(runner->queue);

	while (queue->unfinished > batches) {
		AUTO(engine) engine = engine_ref(runner->context->supervisor->engine);

		if (!scheduler_await_progress(engine->scheduler, err))
			return false;
	}
	return true;
}

bool runner_keep_pace(struct runner *runner, struct error *err)
{
	if (runner->queue->error || runner->context->supervisor->settings.sync)
		return queue_await(runner->queue, err);
	return runner_await_backlog(runner, QUEUE_DEPTH, err);
}
