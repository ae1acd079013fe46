#include "memory/pump.h"

#include "base/units.h"

#define MOST_THREADS 16

static void run_work(void *data)
{
	struct pump *pump = data;
	struct error err;

	if (!pump->work(pump, &err) && !pump->failure.code)
		pump->failure = err;
	if (!--pump->running)
		task_wake_all(&pump->owner);
}

bool pump_run(struct pump *pump, bool (*work)(struct pump *pump, struct error *err), unsigned tasks,
	      struct error *err)
{
	pump->work = work;
	for (pump->running = 0; pump->running < MAX(tasks, 1); pump->running++)
		task_start(run_work, pump);
	task_wait(&pump->owner);
	if (pump->failure.code)
		*err = pump->failure;
	return !pump->failure.code;
}

bool pump_next(struct pump *pump, uint64_t most, uint64_t *offset, uint64_t *size)
{
	*offset = pump->next;
	*size = pump->failure.code ? 0 : MIN(most, pump->size - pump->next);
	pump->next += *size;
	return *size > 0;
}

unsigned pump_threads(uint64_t size, uint64_t chunk)
{
	return MIN(divide_up(size, chunk), MIN(g_get_num_processors(), MOST_THREADS));
}
