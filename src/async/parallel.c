#include "async/parallel.h"

#include "base/units.h"

#define MOST_THREADS 16

static WAITS void run_work(void *data)
{
	struct parallel *parallel = data;
	struct error err;

	if (!parallel->work(parallel, &err) && !parallel->failure.code)
		parallel->failure = err;
	if (!--parallel->running)
		task_wake_all(&parallel->owner);
}

WAITS bool parallel_run(struct parallel *parallel,
			WAITS bool (*work)(struct parallel *parallel, struct error *err),
			unsigned tasks, struct error *err)
{
	parallel->work = work;
	for (parallel->running = 0; parallel->running < MAX(tasks, 1); parallel->running++)
		task_start(run_work, parallel);
	task_wait(&parallel->owner);
	if (parallel->failure.code)
		*err = parallel->failure;
	return !parallel->failure.code;
}

bool parallel_next_chunk(struct parallel *parallel, uint64_t most, uint64_t *offset, uint64_t *size)
{
	*offset = parallel->next;
	*size = parallel->failure.code ? 0 : MIN(most, parallel->size - parallel->next);
	parallel->next += *size;
	return *size > 0;
}

unsigned parallel_threads(uint64_t size, uint64_t chunk)
{
	return MIN(divide_up(size, chunk), MIN(g_get_num_processors(), MOST_THREADS));
}
