#include "command/rounds.h"

#include "base/units.h"
#include "command/graph.h"
#include "engine/scheduler.h"
#include "memory/copy.h"
#include "memory/names.h"

/* A loop with a condition comes back about this often, which is how Ctrl-C gets to end it. */
#define TURN_MICROSECONDS 20000
#define TURN_GROWTH 16
/* Values that are worked out for rounds past the end of such a loop are wasted. */
#define MOST_VALUED_STRETCHES 16
/* One without goes in pieces of this share of what is done, so that `status` can follow it. */
#define PIECE_SHARE 8
/* In batches. Each may hold many values. */
#define MOST_VALUED_PIECES 64

struct buffer *loop_find_tested(const struct loop *loop, struct error *err)
{
	const struct condition *condition = &loop->words.condition;
	struct buffer *buffer = buffer_find(loop->runner->context->space, condition->reference.name,
					    condition->reference.length, err);
	struct position tested = { buffer, condition->reference.offset };

	if (buffer && position_has(tested, condition->test.size, err) &&
	    position_is_aligned(tested, condition->test.size, err))
		return buffer;
	error_prefix(err, "'%.80s'", loop->words.condition_word);
	return NULL;
}

/* Nothing waits between the finding of the result and the return. */
static WAITS struct buffer *bind_tested(const struct loop *loop, struct error *err)
{
	for (struct buffer *buffer;
	     supervisor_await_abort(loop->runner->context->supervisor, err) &&
	     (buffer = loop_find_tested(loop, err));) {
		if (buffer_is_bound(buffer))
			return buffer;
		if (!buffer_bind(buffer, err))
			break;
	}
	return NULL;
}

static struct use add_test(const struct loop *loop, struct buffer *buffer,
			   struct replay_command *command)
{
	uint64_t offset = loop->words.condition.reference.offset;

	command->test = loop->words.condition.test;
	command->test.place = span_place(buffer_span(buffer, offset));
	buffer_use(buffer, loop->runner->queue, offset + command->test.size, false);
	return storage_use(buffer->contents.storage, false);
}

/* Of the command that has just been added. */
static WAITS bool await_result(struct loop *loop, uint64_t *rounds, struct error *err)
{
	AUTO(batch) batch = batch_ref(loop->runner->queue->last);

	if (!batch_await(batch, err))
		return false;
	*rounds = CLAMP(batch->loop.rounds, 1, *rounds);
	loop->has_ended = batch->loop.has_ended;
	return true;
}

WAITS bool loop_make_test(struct loop *loop, struct error *err)
{
	struct replay_command command = { { sizeof(command), COMMAND_REPLAY } };
	struct buffer *buffer = bind_tested(loop, err);
	uint64_t rounds = 1;

	if (!buffer)
		return false;

	const struct use use = add_test(loop, buffer, &command);
	queue_add(loop->runner->queue, buffer->contents.storage->engine->scheduler, &command.head,
		  &use, 1, NULL);
	return await_result(loop, &rounds, err);
}

static uint64_t choose_count(const struct loop *loop, const struct plan *plan)
{
	const struct graph *graph = loop->entry->object;
	uint64_t stretch = plan_stretch(plan), left = loop->words.count - loop->round;
	uint64_t count =
		loop->words.condition_word ? graph->rounds_a_turn : loop->round / PIECE_SHARE;
	uint64_t unit = loop->words.condition_word && count < stretch ? plan_period(plan) : stretch;

	if (plan_counts_rounds(plan))
		count = MIN(count, MOST_VALUED_STRETCHES * stretch);
	return MIN(MAX(count / unit, 1) * unit, left);
}

static WAITS bool take_turn(struct loop *loop, uint64_t *rounds, struct error *err)
{
	struct graph *graph = loop->entry->object;
	int64_t start = g_get_monotonic_time();

	if (!await_result(loop, rounds, err))
		return false;

	uint64_t fitting = *rounds * TURN_MICROSECONDS / MAX(g_get_monotonic_time() - start, 1);
	/* A turn that the condition cuts short is mostly overhead, and tells little. */
	if (!loop->has_ended)
		graph->rounds_a_turn = MIN(fitting, MIN(*rounds * TURN_GROWTH, INT32_MAX));
	return true;
}

/* The device starts on a piece while the next is being made. */
static void send_piece(struct queue *queue)
{
	batch_close(queue->last);
	scheduler_send(queue->last->scheduler);
}

static WAITS bool make_swaps(struct runner *runner, struct words names, struct error *err)
{
	for (unsigned i = 0; i < names.count; i += 2)
		if (!verb_run_line(runner,
				   (char *[]){ "swap", names.list[i], names.list[i + 1], NULL },
				   err))
			return false;
	return true;
}

/* Returns the command with its values, or NULL if the next round has to be run line by line. */
static struct replay_command *make_command(const struct loop *loop, const struct plan *plan)
{
	const struct replay_command empty = { { .kind = COMMAND_REPLAY } };
	const unsigned values_at = offsetof(struct replay_command, values);
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	g_byte_array_append(bytes, (const uint8_t *)&empty, values_at);

	uint64_t count =
		plan_append_values(plan, (struct bindings){ loop->words.parameters, loop->round },
				   choose_count(loop, plan), loop->runner->queue, bytes);
	uint32_t value_bytes = bytes->len - values_at;
	if (!count)
		return NULL;
	g_byte_array_set_size(bytes, round_up(bytes->len, alignof(struct command)));

	struct replay_command *command = (struct replay_command *)bytes->data;
	command->head.size = bytes->len;
	command->count = count;
	command->value_bytes = value_bytes;
	return (struct replay_command *)g_byte_array_free(g_steal_pointer(&bytes), FALSE);
}

/* The plan holds. */
static WAITS bool run_command(struct loop *loop, struct plan *plan, struct replay_command *command,
			      struct buffer *tested, struct error *err)
{
	struct runner *runner = loop->runner;
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct use));
	uint64_t rounds = command->count;

	if (tested) {
		const struct use use = add_test(loop, tested, command);

		g_array_append_val(uses, use);
	}
	plan_replay(plan, runner->queue, command, uses, runner->line);
	if (tested && !take_turn(loop, &rounds, err))
		return false;
	loop->round += rounds;

	bool goes_on = !tested && loop->round < loop->words.count;
	if (goes_on)
		send_piece(runner->queue);
	return make_swaps(runner, plan_swaps_after(plan, rounds), err) &&
	       (!goes_on || !plan_counts_rounds(plan) ||
		runner_await_backlog(runner, MOST_VALUED_PIECES, err));
}

WAITS bool loop_run_planned(struct loop *loop, struct error *err)
{
	const struct graph *graph = loop->entry->object;
	AUTO(plan) plan = graph->plan ? plan_ref(graph->plan) : NULL;
	g_autofree struct replay_command *command =
		plan && plan_holds(plan, loop->runner->queue) ? make_command(loop, plan) : NULL;
	struct buffer *tested = NULL;

	if (!command)
		return true;
	if (!plan_prepare(plan, err) ||
	    (loop->words.condition_word && !(tested = bind_tested(loop, err))))
		return false;
	/* Both may have waited. */
	if (!plan_holds(plan, loop->runner->queue) || (tested && plan_swaps(plan, tested)))
		return true;
	return run_command(loop, plan, command, tested, err);
}
