#include "command/graph.h"

#include "command/recording.h"

#include <inttypes.h>
#include <string.h>

#define MAX_DEPTH 8
#define LINES_IN_A_TURN 256

static void graph_destroy(void *data)
{
	struct graph *graph = data;

	recording_unref(graph->recording);
	g_string_free(graph->text, TRUE);
	g_free(graph);
}

struct entry *graph_create(mode_t permissions)
{
	struct graph *graph = g_new0(struct graph, 1);

	graph->text = g_string_new(NULL);
	return entry_create(ENTRY_GRAPH, permissions, graph, graph_destroy);
}

void graph_rewrite(struct entry *entry, size_t kept, const char *text, size_t size)
{
	struct graph *graph = entry->object;

	g_string_append_len(g_string_truncate(graph->text, kept), text, (gssize)size);
	g_clear_pointer(&graph->recording, recording_unref);
	graph->edits++;
	entry_touch(entry);
}

static bool run_lines(const struct entry *entry, struct runner *runner, struct error *err)
{
	g_autofree char *text = g_strdup(((struct graph *)entry->object)->text->str);
	char *rest = text;

	for (uint64_t number = 1; rest; number++) {
		if (!runner_run_line(runner, strsep(&rest, "\n"), err))
			return fail_within(err, "graphs/%s, line %" PRIu64, entry->name, number);
		if (!runner_keep_pace(runner, err))
			return false;
		if (number % LINES_IN_A_TURN == 0)
			task_yield();
	}
	return true;
}

/* Runs the lines as any others, and keeps what they came to. */
static bool interpret(struct entry *entry, struct runner *runner, struct error *err)
{
	struct graph *graph = entry->object;
	uint64_t edits = graph->edits;
	g_autofree char *title = g_strconcat("graphs/", entry->name, NULL);
	AUTO(queue) queue = queue_ref(runner->queue);
	AUTO(recording) recording = recording_start(queue, title);
	struct recording *outer = runner->recording; /* which has given up */

	runner->recording = recording;
	runner->depth++;
	bool ran = run_lines(entry, runner, err);
	runner->depth--;
	runner->recording = outer;
	recording_stop(queue);

	if (ran && graph->edits == edits) {
		recording_unref(graph->recording);
		graph->recording = g_steal_pointer(&recording);
	}
	return ran;
}

static bool goes_by_lines(const struct settings *settings)
{
	return settings->sync || settings->check || settings_watch_commands(settings);
}

bool graph_replay(struct entry *entry, struct runner *runner, uint64_t count, struct error *err)
{
	AUTO(entry) held = entry_ref(entry);
	struct context *context = runner->context;
	const struct graph *graph = entry->object;
	uint64_t resets = context->resets;

	if (runner->depth == MAX_DEPTH)
		return fail(err, E2BIG, "graphs may replay each other at most %d deep", MAX_DEPTH);
	for (; count; count--) {
		AUTO(recording)
		recording = graph->recording && !goes_by_lines(&context->supervisor->settings)
				    ? recording_ref(graph->recording)
				    : NULL;

		if (recording && recording_holds(recording) &&
		    !recording_prepare(recording, context, err))
			return false;
		if (recording && recording_holds(recording)) {
			recording_replay(recording, runner->queue, count, runner->line);
			return true;
		}
		if (!interpret(entry, runner, err))
			return false;
		if (count > 1)
			task_yield();
		if (count > 1 && context->resets != resets)
			return fail(err, EIO, "the device was reset while graphs/%s was running",
				    entry->name);
	}
	return true;
}
