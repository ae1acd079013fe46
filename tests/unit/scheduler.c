/*
 * Queues and the scheduler, against a fake worker whose lanes advance in any order. Whatever that
 * order, the outcome must be that of running the commands one by one as they were added.
 */
#include "fake_worker.h"

#include "check.h"

#define QUEUE_COUNT 24
#define RESOURCE_COUNT 12
#define MOST_STEPS 9000
#define NONE (-1)

/* A command, a turn or a wait, with what running them one by one gives. */
struct step {
	int queue, read, written;
	bool must_run;
	bool leaves_queue_sound;
	uint64_t input, output; /* the values of `read` and `written` before it */
	unsigned runs;
	enum { UNOBSERVED, OBSERVED, TOLD } observation;
	struct batch *turn;
};

static struct {
	struct device_info device;
	struct settings settings;
	struct profile *profile;
	struct worker *worker;
	struct scheduler *scheduler;
	struct queue *queues[QUEUE_COUNT];
	struct resource resources[RESOURCE_COUNT];
	uint64_t values[RESOURCE_COUNT];
	int last_run[QUEUE_COUNT];
	bool is_aborted;

	struct step steps[MOST_STEPS];
	unsigned step_count;
	struct {
		uint64_t values[RESOURCE_COUNT];
		bool failed[QUEUE_COUNT];
	} model;
} world;

static void run_step(unsigned number)
{
	struct step *step = &world.steps[number];

	g_assert_true(step->must_run);
	g_assert_cmpuint(step->runs++, ==, 0);
	g_assert_cmpint(world.last_run[step->queue], <, (int)number);
	world.last_run[step->queue] = (int)number;
	if (step->read != NONE)
		g_assert_cmpuint(world.values[step->read], ==, step->input);
	if (step->written != NONE) {
		g_assert_cmpuint(world.values[step->written], ==, step->output);
		world.values[step->written] = number + 1;
	}
}

static void never_destroyed(G_GNUC_UNUSED struct resource *resource)
{
	g_assert_not_reached();
}

static void world_start(bool lanes_overlap)
{
	memset(&world, 0, sizeof(world));
	world.device.kind = DEVICE_CPU;
	world.device.memory_capabilities->lanes_overlap = lanes_overlap;
	world.profile = profile_create(&world.settings);
	world.worker = fake_worker_create(run_step);
	world.scheduler =
		scheduler_create(world.worker, &world.device, &world.settings, world.profile);
	for (int i = 0; i < QUEUE_COUNT; i++) {
		world.queues[i] = queue_create(QUEUE_NAMED);
		world.queues[i]->title = g_strdup("queues/q");
		world.last_run[i] = NONE;
	}
	for (int i = 0; i < RESOURCE_COUNT; i++)
		resource_init(&world.resources[i], never_destroyed);
}

static void world_end(void)
{
	for (int i = 0; i < QUEUE_COUNT; i++) {
		g_assert_null(world.queues[i]->last);
		g_assert_cmpuint(world.queues[i]->unfinished, ==, 0);
		queue_unref(world.queues[i]);
	}
	for (struct resource *resource = world.resources;
	     resource < world.resources + RESOURCE_COUNT; resource++) {
		g_assert_cmpuint(resource->references, ==, 1);
		g_assert_false(resource_is_busy((struct use){ resource, true }));
		resource_copy_failures(resource, NULL);
	}
	for (const struct step *step = world.steps; step < world.steps + world.step_count; step++) {
		g_assert_cmpint(step->observation, !=, OBSERVED);
		if (!world.is_aborted)
			g_assert_cmpuint(step->runs, ==, step->must_run);
	}
	scheduler_destroy(world.scheduler);
	fake_worker_destroy(world.worker);
	profile_destroy(world.profile);
}

static struct step *model_step(int queue, int read, int written, bool fails)
{
	struct step *step = &world.steps[world.step_count++];

	world.model.failed[queue] |= fails;
	*step = (struct step){ queue, read, written, !world.model.failed[queue],
			       !world.model.failed[queue] };
	if (read != NONE)
		step->input = world.model.values[read];
	if (written != NONE)
		step->output = world.model.values[written];
	if (written != NONE && step->must_run)
		world.model.values[written] = world.step_count;
	return step;
}

static struct step *add_command(int queue, int read, int written, bool is_refused)
{
	const struct fake_command command = { { sizeof(command) }, world.step_count, is_refused };
	g_autoptr(GRefString) kernel = g_ref_string_new("p/k");
	struct use uses[2];
	unsigned count = 0;

	if (read != NONE)
		uses[count++] = (struct use){ &world.resources[read], false };
	if (written != NONE)
		uses[count++] = (struct use){ &world.resources[written], true };
	queue_add(world.queues[queue], world.scheduler, &command.head, uses, count,
		  is_refused || random_below(2) ? &(struct origin){ kernel, 7 } : NULL);
	return model_step(queue, read, written, is_refused);
}

static void take_turn(void *data)
{
	struct step *step = data;
	struct error err;
	bool granted = turn_await(step->turn, &err);

	for (unsigned count = random_below(4); count; count--)
		task_yield();
	if (granted && step->must_run && !world.is_aborted)
		run_step(step - world.steps);
	error_set(&err, EIO, "the turn failed");
	turn_end(step->turn, step->must_run ? NULL : &err);
}

static struct step *add_turn(int queue, int resource, bool writes, bool fails)
{
	struct step *step =
		model_step(queue, writes ? NONE : resource, writes ? resource : NONE, fails);

	step->turn = queue_add_turn(world.queues[queue], world.scheduler,
				    (struct use){ &world.resources[resource], writes }, NULL);
	task_start(take_turn, step);
	return step;
}

static struct step *add_wait(int queue, int other)
{
	struct queue *awaited = world.queues[other];
	struct step *step = model_step(queue, NONE, NONE, world.model.failed[other]);

	if (awaited->failure)
		queue_follow_failure(world.queues[queue], awaited, awaited->failure, 7);
	else
		queue_follow(world.queues[queue], &awaited, 1, 7);
	step->must_run = false;
	return step;
}

static void tell_outcome(void *data, bool succeeded)
{
	struct step *step = data;

	g_assert_cmpint(step->observation, ==, OBSERVED);
	step->observation = TOLD;
	if (succeeded || !world.is_aborted)
		g_assert_cmpint(succeeded, ==, step->leaves_queue_sound);
	if (succeeded)
		g_assert_cmpuint(step->runs, ==, step->must_run);
}

static int any_resource(void)
{
	return random_below(3) ? (int)random_below(RESOURCE_COUNT) : NONE;
}

static void add_any(unsigned queue_count)
{
	int queue = (int)random_below(queue_count);
	unsigned choice = random_below(30);
	bool fails = !random_below(400);
	struct step *step =
		choice == 0 ? add_wait(queue, (int)random_below(queue_count))
		: choice == 1
			? add_turn(queue, (int)random_below(RESOURCE_COUNT), random_below(2), fails)
			: add_command(queue, any_resource(), any_resource(), fails);

	if (random_below(4))
		return;
	step->observation = OBSERVED;
	queue_observe(world.queues[queue], tell_outcome, step);
}

/* Runs the lanes from this one on, until nothing more happens there. */
static void run_lanes_from(unsigned first)
{
	for (int quiet = 0; quiet < 10; quiet++) {
		task_yield();
		for (unsigned lane = first; lane < LANE_COUNT; lane++)
			while (fake_worker_step(world.worker, lane))
				quiet = 0;
	}
}

static void finish_all(void)
{
	for (int i = 0; i < QUEUE_COUNT; i++)
		for (unsigned patience = world.step_count; world.queues[i]->last; patience--) {
			g_assert_cmpuint(patience, >, 0);
			run_lanes_from(0);
		}
}

static void play_at_random(void)
{
	unsigned queue_count = 1 + random_below(QUEUE_COUNT), eagerness = 1 + random_below(40);

	for (int i = 0; i < 1000; i++) {
		add_any(queue_count);
		world.settings.timeout ^= !random_below(300);
		if (random_below(40) < eagerness)
			fake_worker_step(world.worker,
					 random_below(MAX(world.worker->open_lanes, 1)));
		if (!random_below(5))
			task_yield();
	}
}

static void test_against_model(void)
{
	unsigned failures = 0;

	for (int round = 0; round < 150; round++) {
		world_start(round % 4);
		play_at_random();
		finish_all();
		for (int i = 0; i < QUEUE_COUNT; i++) {
			g_assert_cmpint(world.queues[i]->failure != NULL, ==,
					world.model.failed[i]);
			failures += world.model.failed[i];
		}
		g_assert_cmpmem(world.values, sizeof(world.values), world.model.values,
				sizeof(world.values));
		run_lanes_from(0);
		world_end();
	}
	g_assert_cmpuint(failures, >, 0);
}

static void test_abort(void)
{
	for (int round = 0; round < 50; round++) {
		world_start(round % 4);
		play_at_random();
		world.is_aborted = true;
		scheduler_abort(world.scheduler, &(struct error){ EIO, "the end" });
		run_lanes_from(LANE_COUNT);
		world_end();
	}
}

static void test_unrelated_work(void)
{
	world_start(true);

	const struct step *stuck = add_command(0, NONE, 0, false);
	for (int queue = 1; queue < QUEUE_COUNT - 1; queue++)
		add_command(queue, 0, NONE, false);
	for (int i = 0; i < 5000; i++)
		add_command(QUEUE_COUNT - 1, 1, 2, false);
	run_lanes_from(1);
	g_assert_cmpuint(stuck->runs, ==, 0);
	g_assert_null(world.queues[QUEUE_COUNT - 1]->last);
	finish_all();
	world_end();
}

static void test_held_back(void)
{
	struct resource *before = &world.resources[0], *dropped = &world.resources[1];
	struct error err;

	world_start(true);
	before->holds_data = dropped->holds_data = true;
	add_command(0, NONE, 0, false);
	add_command(0, NONE, NONE, true);
	add_command(0, NONE, 1, false);
	add_command(1, 1, NONE, false)->must_run = false;
	finish_all();
	assert_fails(queue_await(world.queues[0], &err), err, EINVAL, "line 7: p/k: refused");
	assert_fails(queue_await(world.queues[1], &err), err, EIO, "another queue failed");
	g_assert_true(resource_is_usable(before));
	g_assert_false(resource_is_usable(dropped));

	/* A command that was added before the report has counted on the dropped write. */
	add_command(2, 1, NONE, false)->must_run = false;
	failure_report(world.queues[0]->failure);
	g_assert_true(resource_is_usable(dropped));
	add_command(3, 1, NONE, false);
	finish_all();
	world_end();
}

static void test_scribbling_worker(void)
{
	world_start(true);
	add_command(0, NONE, 0, false);
	task_yield();
	world.worker->channel->lanes->completed = 2;
	task_yield();
	g_assert_true(world.worker->was_killed);
	world.is_aborted = true;
	scheduler_abort(world.scheduler, &(struct error){ EIO, "the end" });
	world_end();
}

static const struct scenario {
	const char *path;
	void (*run)(void);
} scenarios[] = {
	{ "/scheduler/against-model", test_against_model },
	{ "/scheduler/abort-ends-everything", test_abort },
	{ "/scheduler/unrelated-work-goes-on", test_unrelated_work },
	{ "/scheduler/dropped-write-is-held-back", test_held_back },
	{ "/scheduler/worker-with-wrong-count-is-killed", test_scribbling_worker },
};

static void run_scenario(void *scenario)
{
	((const struct scenario *)scenario)->run();
}

static void run_in_task(const void *scenario)
{
	task_start(run_scenario, (void *)scenario);
	tasks_drain();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
		g_test_add_data_func(scenarios[i].path, &scenarios[i], run_in_task);
	tasks_init();

	int status = g_test_run();
	tasks_finish();
	return status;
}
