#include "command/replay.h"

#include "command/graph.h"
#include "command/plan.h"

#include <inttypes.h>

#define MAX_DEPTH 8

/* Not inlined, so that the operation is not on the stack while a graph replays another. */
G_NO_INLINE static WAITS bool run_into_plan(struct runner *runner, const struct graph_node *node,
					    struct plan *plan, struct error *err)
{
	struct operation operation;

	if (!verb_operate(runner, node->verb, node->words, &operation, err))
		return false;
	plan_add(plan, &operation);
	return true;
}

/* Also lets other tasks run, which is how a reset gets in. */
static WAITS bool may_go_on(struct runner *runner, const struct entry *entry, struct error *err)
{
	return runner_keep_pace(runner, err) &&
	       supervisor_is_open(runner->context->supervisor, err) &&
	       (runner->context->resets == runner->resets_seen ||
		fail(err, EIO, "the device was reset while graphs/%s was running", entry->name));
}

/* `plan` may be NULL. */
static WAITS bool run_nodes(const struct entry *entry, struct runner *runner, struct plan *plan,
			    struct error *err)
{
	AUTO(node_list) nodes = node_list_ref(((struct graph *)entry->object)->nodes);
	g_autofree char *name = g_strdup(entry->name);
	char *words[MAX_WORDS];
	struct graph_node node = { .words.list = words };

	for (struct node_cursor cursor = { 0 }; node_list_next(nodes, &cursor, &node);) {
		struct frame frame = { name, node.line, runner->frame };

		runner->frame = &frame;
		bool ran = plan ? run_into_plan(runner, &node, plan, err)
				: verb_run(runner, node.verb, node.words, err);
		runner->frame = frame.outer;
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

/* Runs the nodes one by one, and keeps what they came to if that can serve again. */
static WAITS bool interpret(struct entry *entry, struct runner *runner, struct error *err)
{
	struct supervisor *supervisor = runner->context->supervisor;
	struct graph *graph = entry->object;
	uint64_t version = graph->version;

	if (graph->nodes->has_other_verbs || goes_by_nodes(&supervisor->settings))
		return run_nodes(entry, runner, NULL, err);

	g_autofree char *title = g_strconcat("graphs/", entry->name, NULL);
	AUTO(plan) plan = plan_create(supervisor, title);
	if (!run_nodes(entry, runner, plan, err))
		return false;
	if (graph->version == version) {
		plan_conclude(plan, runner->queue);
		plan_unref(graph->plan);
		graph->plan = g_steal_pointer(&plan);
	}
	return true;
}

static WAITS bool run_rounds(struct entry *entry, struct runner *runner, uint64_t count,
			     struct error *err)
{
	const struct graph *graph = entry->object;

	for (; count; count--) {
		AUTO(plan)
		plan = graph->plan && plan_holds(graph->plan, runner->queue) ? plan_ref(graph->plan)
									     : NULL;

		if (plan && !plan_prepare(plan, err))
			return false;
		/* Preparing may have waited. */
		if (plan && plan_holds(plan, runner->queue)) {
			plan_replay(plan, runner->queue, count, runner->line);
			return true;
		}
		if (!interpret(entry, runner, err) || !may_go_on(runner, entry, err))
			return false;
	}
	return true;
}

WAITS bool graph_replay(struct entry *entry, struct runner *runner, uint64_t count,
			struct error *err)
{
	AUTO(entry) held = entry_ref(entry);

	if (runner->depth == MAX_DEPTH)
		return fail(err, E2BIG, "graphs may replay each other at most %d deep", MAX_DEPTH);
	if (!runner->depth++)
		runner->resets_seen = runner->context->resets;

	bool ran = run_rounds(entry, runner, count, err);
	runner->depth--;
	return ran;
}
