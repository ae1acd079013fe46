/*
 * For libFuzzer: lines of commands, stored in a graph and run in a context. Its device has no
 * worker, so a command that needs one is parsed and checked in full, and then fails.
 */
#include "command/graph.h"
#include "command/named_queue.h"
#include "command/script.h"
#include "command/verbs.h"
#include "memory/names.h"

#include "fuzz.h"

static const char preparation[] = "alloc host/x 4K\nalloc host/y 64\nalloc empty 0\n";

/* Returns what the graph holds, and the error if there was one. */
static char *store(struct context *context, struct input input, size_t cut)
{
	AUTO(entry) entry = graph_create(0644);
	struct script *script = script_create(context, entry, NULL, false);
	struct error err = { 0 };
	bool stored = script_feed(script, input.text, cut, false, 0, &err) &&
		      script_feed(script, input.text + cut, input.size - cut, true, 0, &err);
	GString *text = g_string_new(explained(stored, &err) ? "" : err.text);

	script_destroy(script);
	node_list_append_text(text, ((struct graph *)entry->object)->nodes);
	return g_string_free(text, FALSE);
}

static void run_lines(struct context *context, struct input input)
{
	AUTO(queue) queue = queue_create(QUEUE_AWAITED);
	struct runner runner = { context, queue_ref(queue) };
	g_autofree char *text = g_strndup(input.text, input.size);
	char *list[MAX_WORDS];

	for (char *rest = text; rest;) {
		struct words words = { .list = list };
		struct error err = { 0 };

		/* Not `load` and `save`, which would use any file that the fuzzer names. */
		if (!explained(words_split(strsep(&rest, "\n"), &words, &err), &err) ||
		    !words.count || !strcmp(*list, "load") || !strcmp(*list, "save"))
			continue;

		const struct verb *verb = verb_find(words, &err);
		explained(verb && verb_run(&runner, verb, words_after(words, 1), &err), &err);
	}
	queue_unref(runner.queue);
}

static void prepare(struct context *context)
{
	AUTO(entry) graph = graph_create(0644);
	AUTO(entry) queue = named_queue_create(context, 0644);
	struct graph_writer *writer = graph_writer_create(graph, true);
	struct error err;

	g_assert_true(graph_writer_append(writer, "replay g", &err));
	graph_writer_destroy(writer);
	entry_link(context->graphs, "g", graph);
	entry_link(context->queues, "q", queue);
	run_lines(context, (struct input){ preparation, strlen(preparation) });
	g_assert_nonnull(entry_child(context->space->host, "x"));
}

static void run_input(void *data)
{
	static const struct device device = { .worker = "",
					      .info = { .memory_models = 1, .alignment = 128 } };
	struct context *context = context_create(&device, NULL);
	struct input *input = data;
	size_t cut = choose_cut(input);
	g_autofree char *whole = store(context, *input, 0), *pieces = store(context, *input, cut);
	g_autoptr(GString) shown = g_string_new(NULL);

	g_assert_cmpstr(whole, ==, pieces);
	prepare(context);
	run_lines(context, *input);
	space_append_report(shown, context->space);
	settings_append(shown, &context->supervisor->settings);
	g_assert_true(g_utf8_validate_len(shown->str, shown->len, NULL));
	context_close(context, "the input has ended");
	context_unref(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool started;

	if (!started)
		tasks_init();
	started = true;
	task_start(run_input, &(struct input){ (const char *)data, size });
	tasks_drain();
	return 0;
}
