#include "command/replay.h"

#include "command/graph.h"
#include "command/rounds.h"
#include "memory/copy.h"
#include "memory/names.h"

#include <inttypes.h>

#define MAX_DEPTH 8
/* Swaps and rounds are remembered until the work before them is done, and add no batch. */
#define MOST_OBSERVERS 65536

/* Not inlined, so that the operation is not on the stack while a graph replays another. */
G_NO_INLINE static WAITS bool run_into_plan(const struct loop *loop, const struct graph_node *node,
					    struct expansion **expansion, struct error *err)
{
	struct operation operation;

	if (!verb_operate(loop->runner, node->verb, node->words, &operation, err))
		return false;
	plan_add(loop->recording, &operation, node->words, g_steal_pointer(expansion));
	return true;
}

static WAITS bool run_node(const struct loop *loop, const struct graph_node *node,
			   struct error *err)
{
	const struct bindings bindings = { loop->words.parameters, loop->round };
	AUTO(expansion) expansion = NULL;

	if (node->has_braces &&
	    !(expansion = words_expand(node->words, loop->runner->context->space, &bindings, err)))
		return false;
	return loop->recording ? run_into_plan(loop, node, &expansion, err)
			       : verb_run(loop->runner, node->verb, node->words, err);
}

/* Also lets other tasks run, which is how a reset gets in. */
static WAITS bool may_go_on(struct runner *runner, const struct entry *entry, struct error *err)
{
	return runner_keep_pace(runner, err) &&
	       supervisor_is_open(runner->context->supervisor, err) &&
	       (runner->context->resets == runner->resets_seen ||
		fail(err, EIO, "the device was reset while graphs/%s was running", entry->name));
}

static WAITS bool run_nodes(const struct loop *loop, struct error *err)
{
	const struct entry *entry = loop->entry;
	struct runner *runner = loop->runner;
	AUTO(node_list) nodes = node_list_ref(((struct graph *)entry->object)->nodes);
	g_autofree char *name = g_strdup(entry->name);
	char *words[MAX_WORDS];
	struct graph_node node = { .words.list = words };

	for (struct node_cursor cursor = { 0 }; node_list_next(nodes, &cursor, &node);) {
		struct frame frame = { name, node.line, runner->frame };

		runner->frame = &frame;
		bool ran = run_node(loop, &node, err);
		runner->frame = frame.outer;
		if (!ran && node.has_braces && loop->words.count > 1)
			error_append(err, " (in round %" PRIu64 ")", loop->round);
		if (!ran)
			return fail_within(err, "graphs/%s, line %" PRIu64, name, node.line);
		if (!may_go_on(runner, entry, err))
			return false;
	}
	return true;
}

static bool goes_by_nodes(const struct settings *settings)
{
	return settings->sync || settings->check || settings_watch_commands(settings);
}

/* Runs a round node by node, and keeps what that came to if it can serve again. */
static WAITS bool interpret(struct loop *loop, struct error *err)
{
	struct supervisor *supervisor = loop->runner->context->supervisor;
	struct graph *graph = loop->entry->object;

	if (loop->recorded_version != graph->version)
		g_clear_pointer(&loop->recording, plan_unref);
	if (!loop->recording && !graph->nodes->has_other_verbs &&
	    !goes_by_nodes(&supervisor->settings)) {
		g_autofree char *title = g_strconcat("graphs/", loop->entry->name, NULL);

		loop->recording = plan_create(supervisor, title);
		loop->recorded_version = graph->version;
	}
	if (!run_nodes(loop, err))
		return false;

	enum plan_state state = loop->recording && loop->recorded_version == graph->version
					? plan_end_round(loop->recording, loop->runner->queue)
					: PLAN_VOID;
	if (state == PLAN_WHOLE) {
		plan_unref(graph->plan);
		graph->plan = g_steal_pointer(&loop->recording);
	} else if (state == PLAN_VOID) {
		g_clear_pointer(&loop->recording, plan_unref);
	}
	loop->round++;
	return !loop->words.condition_word || loop_make_test(loop, err);
}

/* A loop with a condition may never end by itself. */
static bool is_still_wanted(const struct loop *loop, int64_t started, struct error *err)
{
	const struct runner *runner = loop->runner;
	uint64_t timeout = runner->context->supervisor->settings.timeout;

	if (runner->give_ups && *runner->give_ups != runner->give_ups_seen)
		return fail(err, ECANCELED, "its writer gave up after %" PRIu64 " rounds",
			    loop->round);
	return !timeout ||
	       (uint64_t)(g_get_monotonic_time() - started) / G_USEC_PER_SEC < timeout ||
	       fail(err, ETIME, "the timeout of %" PRIu64 " s ran out after %" PRIu64 " rounds",
		    timeout, loop->round);
}

static WAITS bool run_rounds(struct loop *loop, struct error *err)
{
	const char *condition = loop->words.condition_word;
	int64_t started = condition ? g_get_monotonic_time() : 0;

	while (loop->round < loop->words.count && !loop->has_ended) {
		uint64_t first = loop->round;

		if ((condition && !is_still_wanted(loop, started, err)) ||
		    !loop_run_planned(loop, err))
			return false;
		if (loop->round != first)
			g_clear_pointer(&loop->recording, plan_unref);
		else if (!interpret(loop, err))
			return false;
		if (loop->progress)
			progress_note(loop->progress, loop->runner->queue, loop->round);
		if ((loop->runner->queue->observers.length > MOST_OBSERVERS &&
		     !queue_await(loop->runner->queue, err)) ||
		    !may_go_on(loop->runner, loop->entry, err))
			return false;
	}
	return !condition || loop->has_ended ||
	       fail(err, ETIME, "'%.80s' has not ended the loop in %" PRIu64 " rounds", condition,
		    loop->round);
}

/* The buffer of rounds= is made if it is not there. */
static WAITS bool prepare_tally(struct runner *runner, char *word, struct error *err)
{
	struct reference reference;

	if (!reference_parse(word, strlen(word), &reference, err))
		return false;

	g_autofree char *name = g_strndup(reference.name, reference.length);
	struct buffer *buffer = buffer_find(runner->context->space, name, reference.length, err);
	if (!reference.offset && (!buffer || !buffer->contents.size))
		return verb_run_line(runner, (char *[]){ "alloc", name, "u64:1", NULL }, err);
	if (reference.offset % sizeof(uint64_t))
		return fail(err, EINVAL, "the offset must be a multiple of 8");

	struct position tally = { buffer, reference.offset };
	return buffer && position_has(tally, sizeof(uint64_t), err) &&
	       position_is_aligned(tally, sizeof(uint64_t), err);
}

static WAITS bool write_tally(const struct loop *loop, struct error *err)
{
	g_autofree char *value = g_strdup_printf("u64:%" PRIu64, loop->round);

	return verb_run_line(loop->runner,
			     (char *[]){ "fill", loop->words.tally, value, "8", NULL }, err) ||
	       fail_within(err, "rounds=");
}

static WAITS bool run_loop(struct loop *loop, struct error *err)
{
	struct runner *runner = loop->runner;
	const struct graph *graph = loop->entry->object;
	struct error ignored;

	/* Other verbs may yet make the buffer. */
	if (loop->words.condition_word && !graph->nodes->has_other_verbs &&
	    !loop_find_tested(loop, err))
		return false;
	if (loop->words.tally && !prepare_tally(runner, loop->words.tally, err))
		return fail_within(err, "rounds=");

	AUTO(progress)
	progress = loop->progress =
		loop->words.count > 1 ? progress_create(runner->context, loop->entry->name) : NULL;
	bool ran = run_rounds(loop, err);
	g_clear_pointer(&loop->recording, plan_unref);
	if (!loop->words.tally || (!ran && err->code != ETIME && err->code != ECANCELED))
		return ran;
	return write_tally(loop, ran ? err : &ignored) && ran;
}

WAITS bool graph_replay(struct entry *entry, struct runner *runner, struct words words,
			struct error *err)
{
	AUTO(entry) held = entry_ref(entry);
	struct loop loop = { entry, runner };

	if (runner->depth == MAX_DEPTH)
		return fail(err, E2BIG, "graphs may replay each other at most %d deep", MAX_DEPTH);
	if (!replay_words_parse(words, ((struct graph *)entry->object)->nodes, &loop.words, err))
		return false;
	if (!runner->depth++)
		runner->resets_seen = runner->context->resets;

	bool ran = run_loop(&loop, err);
	runner->depth--;
	return ran;
}
