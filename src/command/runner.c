#include "command/runner.h"

#include "command/verbs.h"

/* Batches in a queue, past which its writer waits. */
#define QUEUE_DEPTH 4096

bool runner_run_line(struct runner *runner, char *line, struct error *err)
{
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	return words_split(line, &words, err) && (!words.count || verb_run(runner, words, err));
}

bool runner_keep_pace(struct runner *runner, struct error *err)
{
	struct queue *queue = runner->queue;

	if (queue->error || runner->context->settings.sync)
		return queue_await(queue, err);
	while (queue->unfinished > QUEUE_DEPTH) {
		AUTO(engine) engine = engine_ref(runner->context->engine);

		if (!scheduler_await_progress(engine->scheduler, err))
			return false;
	}
	return true;
}
