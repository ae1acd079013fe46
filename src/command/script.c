#include "command/script.h"

#include "base/units.h"
#include "command/graph.h"
#include "command/launch.h"
#include "command/named_queue.h"
#include "command/verbs.h"

#include <inttypes.h>
#include <string.h>

#define MAX_LINE (128 * KIB)
#define MAX_GRAPH (256 * MIB)
#define LINES_IN_A_TURN 256
/* In a context. A write goes on after its writer has been killed. */
#define MAX_WRITERS 2048

struct script {
	struct runner runner;
	struct entry *target;
	char *kernel;
	GString *line;
	struct lock own_lock;
	struct lock *lock; /* held while lines are taken, but not while they finish */
};

static bool targets(const struct script *script, enum entry_kind kind)
{
	return script->target && script->target->kind == kind;
}

struct script *script_create(struct context *context, struct entry *target, const char *kernel)
{
	struct script *script = g_new0(struct script, 1);

	script->target = target ? entry_ref(target) : NULL;
	script->kernel = g_strdup(kernel);
	script->line = g_string_new(NULL);
	script->runner =
		(struct runner){ context, .asynchronous = targets(script, ENTRY_QUEUE), .line = 1 };
	script->lock = script->runner.asynchronous ? &((struct named_queue *)target->object)->lock
						   : &script->own_lock;
	return script;
}

void script_destroy(struct script *script)
{
	g_string_free(script->line, TRUE);
	g_free(script->kernel);
	entry_unref(script->target);
	queue_unref(script->runner.queue);
	g_free(script);
}

bool script_has_rest(const struct script *script)
{
	return script->line->len > 0;
}

static bool store_line(struct entry *entry, char *line, struct error *err)
{
	g_autofree char *stored = g_strconcat(line, "\n", NULL);
	size_t size = ((struct graph *)entry->object)->text->len;
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	if (!words_split(line, &words, err) || (words.count && !verb_check(words, err)))
		return false;
	if (size > MAX_GRAPH)
		return fail(err, EFBIG, "a graph may have at most %" PRIu64 " bytes", MAX_GRAPH);
	graph_rewrite(entry, size, stored, strlen(stored));
	return true;
}

static bool launch_line(struct script *script, char *line, struct error *err)
{
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	return words_split(line, &words, err) &&
	       (!words.count ||
		launch_add(&script->runner, script->target->object, script->kernel, words, err));
}

static bool take_line(struct script *script, struct error *err)
{
	const char *text = script->line->str;
	size_t length = script->line->len;

	if (!text_skip_mark(&text, &length, err))
		return false;
	if (strlen(text) != length)
		return fail(err, EINVAL, "expected text, not NUL bytes");

	char *line = script->line->str + (script->line->len - length);
	if (targets(script, ENTRY_GRAPH))
		return store_line(script->target, line, err);
	if (targets(script, ENTRY_PROGRAM))
		return launch_line(script, line, err);
	return runner_run_line(&script->runner, line, err);
}

static bool take_lines(struct script *script, const char *text, size_t size, bool last,
		       struct error *err)
{
	struct runner *runner = &script->runner;

	for (const char *end = text + size; text < end || (last && script->line->len);) {
		const char *newline = text < end ? memchr(text, '\n', end - text) : NULL;
		const char *stop = newline ? newline : end;

		if (script->line->len + (stop - text) > MAX_LINE)
			return fail(err, E2BIG, "a line may have at most %" PRIu64 " bytes",
				    MAX_LINE);
		g_string_append_len(script->line, text, stop - text);
		if (!newline && !last)
			break;
		text = newline ? newline + 1 : end;

		bool taken = take_line(script, err) && runner_keep_pace(runner, err);
		g_string_truncate(script->line, 0);
		if (!taken)
			return false;
		if (++runner->line % LINES_IN_A_TURN == 0)
			task_yield();
	}
	return true;
}

/* An open file stays with one queue, so that what it writes after a failure is dropped too. */
static struct queue *first_queue(const struct script *script)
{
	struct queue *queue = script->runner.asynchronous
				      ? queue_ref(named_queue_current(script->target->object))
				      : queue_create();

	queue->spoils_nothing = !script->runner.asynchronous;
	if (script->runner.asynchronous && !queue->title)
		queue->title = g_strconcat("queues/", script->target->name, NULL);
	return queue;
}

static bool feed(struct script *script, const char *text, size_t size, bool last, pid_t writer,
		 struct error *err)
{
	struct runner *runner = &script->runner;
	struct error bad_line;

	bad_line.text[0] = '\0';
	lock_acquire(script->lock);
	if (!runner->queue)
		runner->queue = first_queue(script);
	runner->pid = writer;
	runner->has_added = false;

	bool taken = !runner->queue->error && take_lines(script, text, size, last, &bad_line);
	uint64_t line = runner->line;
	AUTO(queue) queue = queue_ref(runner->queue);
	lock_release(script->lock);

	/* An earlier line's failure on the device comes first, unless a reset has come since. */
	if ((!runner->asynchronous || queue->error) && !queue_await(queue, err))
		return queue != runner->queue;
	if (taken)
		return true;
	*err = bad_line;
	return fail_within(err, "line %" PRIu64, line);
}

bool script_feed(struct script *script, const char *text, size_t size, bool last, pid_t writer,
		 struct error *err)
{
	struct context *context = script->runner.context;
	bool resets = size >= strlen("reset") && !memcmp(text, "reset", strlen("reset"));

	if (!supervisor_is_open(context->supervisor, err))
		return false;
	if (context->writers >= MAX_WRITERS && !resets)
		return fail(err, E2BIG, "%d writes are waiting already: reset ends them",
			    MAX_WRITERS);
	context->writers++;

	bool fed = feed(script, text, size, last, writer, err);
	context->writers--;
	return fed;
}
