#include "command/script.h"

#include "base/units.h"
#include "command/launch.h"
#include "command/verbs.h"

#include <inttypes.h>
#include <string.h>

#define MAX_LINE (128 * KIB)
#define LINES_IN_A_TURN 256

struct script {
	struct runner runner;
	struct entry *program;
	char *kernel;
	GString *line;
	struct lock lock; /* held while lines are taken, but not while they finish */
};

struct script *script_create(struct context *context, struct entry *program, const char *kernel)
{
	struct script *script = g_new0(struct script, 1);

	script->runner = (struct runner){ .context = context, .queue = queue_create(), .line = 1 };
	script->program = program ? entry_ref(program) : NULL;
	script->kernel = g_strdup(kernel);
	script->line = g_string_new(NULL);
	return script;
}

void script_destroy(struct script *script)
{
	g_string_free(script->line, TRUE);
	g_free(script->kernel);
	entry_unref(script->program);
	queue_unref(script->runner.queue);
	g_free(script);
}

bool script_has_rest(const struct script *script)
{
	return script->line->len > 0;
}

static bool run_line(struct script *script, struct error *err)
{
	struct runner *runner = &script->runner;
	const char *text = script->line->str;
	size_t length = script->line->len;
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	if (!text_skip_mark(&text, &length, err))
		return false;
	if (strlen(text) != length)
		return fail(err, EINVAL, "expected text, not NUL bytes");
	if (!words_split(script->line->str + (script->line->len - length), &words, err))
		return false;
	if (!words.count)
		return true;
	if (!script->program)
		return verb_run(runner, words, err);
	return launch_add(runner->queue, script->program->object, script->kernel, words,
			  runner->line, err);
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

		bool ran = !runner->queue->error && run_line(script, err);
		g_string_truncate(script->line, 0);
		if (!ran)
			return false;
		if (++runner->line % LINES_IN_A_TURN == 0)
			task_yield();
	}
	return true;
}

bool script_feed(struct script *script, const char *text, size_t size, bool last, pid_t writer,
		 struct error *err)
{
	struct runner *runner = &script->runner;
	struct error bad_line;

	bad_line.text[0] = '\0';
	lock_acquire(&script->lock);
	runner->pid = writer;
	runner->has_added = false;

	bool taken = take_lines(script, text, size, last, &bad_line);
	uint64_t line = runner->line;
	AUTO(queue) queue = queue_ref(runner->queue);
	lock_release(&script->lock);

	/* An earlier line's failure on the device comes first. */
	if (!queue_await(queue, err))
		return queue != runner->queue;
	if (taken)
		return true;
	*err = bad_line;
	return fail_within(err, "line %" PRIu64, line);
}
