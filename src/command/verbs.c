#include "command/verbs.h"

#include "base/units.h"
#include "command/launch.h"
#include "memory/copy.h"
#include "memory/names.h"
#include "text/value.h"

#include <inttypes.h>
#include <string.h>

#define ALIGN_PREFIX "align="
#define MAX_ALIGNMENT GIB

static bool parse_size(const char *word, uint64_t *size, struct error *err)
{
	return size_parse(word, strlen(word), size, err);
}

static bool parse_position(struct runner *runner, const char *word, struct position *position,
			   struct error *err)
{
	struct reference reference;

	if (!reference_parse(word, strlen(word), &reference, err))
		return false;
	position->offset = reference.offset;
	position->buffer = buffer_find(runner->context, reference.name, reference.length, err);
	return position->buffer && position_has(*position, 0, err);
}

/* The word at `index` if there is one, or else all that follows the position. */
static bool parse_extent(struct words words, unsigned index, struct position position,
			 uint64_t *size, struct error *err)
{
	*size = position.buffer->contents.size - position.offset;
	return index >= words.count || parse_size(words.list[index], size, err);
}

/* Before a line that cannot be undone: it must not take effect if an earlier launch fails. */
static bool await_earlier_launches(struct runner *runner, struct error *err)
{
	return !runner->has_added || queue_await(runner->queue, err);
}

static bool run_run(struct runner *runner, struct words words, struct error *err)
{
	const char *path = words.list[0], *slash = strchr(path, '/');

	if (!slash)
		return fail(err, EINVAL, "expected PROGRAM/KERNEL, not '%.80s'", path);

	struct entry *entry = entry_find(runner->context->programs, path, slash - path);
	if (!entry || entry->kind != ENTRY_PROGRAM)
		return fail(err, ENOENT, "there is no program '%.*s'", (int)MIN(slash - path, 200),
			    path);
	runner->has_added = true;
	return launch_add(runner->queue, entry->object, slash + 1, words_after(words, 1),
			  runner->line, err);
}

static bool parse_alignment(const char *word, uint64_t *alignment, struct error *err)
{
	if (g_str_has_prefix(word, ALIGN_PREFIX) &&
	    parse_size(word + strlen(ALIGN_PREFIX), alignment, err) &&
	    is_power_of_two(*alignment) && *alignment <= MAX_ALIGNMENT)
		return true;
	return fail(err, EINVAL, "expected align=N with a power of two up to 1G, not '%.80s'",
		    word);
}

static bool run_alloc(struct runner *runner, struct words words, struct error *err)
{
	AUTO(entry) entry = buffer_create(runner->context, 0644);
	struct buffer *buffer = entry->object;
	const char *name;
	uint64_t size;

	if (!parse_size(words.list[1], &size, err) ||
	    (words.count > 2 && !parse_alignment(words.list[2], &buffer->alignment, err)) ||
	    !buffer_find_folder(runner->context, words.list[0], &name, err) ||
	    !await_earlier_launches(runner, err) || !buffer_resize(buffer, size, err))
		return false;

	struct entry *folder = buffer_find_folder(runner->context, words.list[0], &name, err);
	if (folder)
		entry_link(folder, name, entry);
	return folder != NULL;
}

static bool run_free(struct runner *runner, struct words words, struct error *err)
{
	struct buffer *buffer =
		await_earlier_launches(runner, err)
			? buffer_find(runner->context, words.list[0], strlen(words.list[0]), err)
			: NULL;

	if (buffer)
		entry_remove(buffer->entry);
	return buffer != NULL;
}

static bool run_copy(struct runner *runner, struct words words, struct error *err)
{
	struct position from, to;
	uint64_t size;

	if (!parse_position(runner, words.list[0], &from, err) ||
	    !parse_position(runner, words.list[1], &to, err) ||
	    !parse_extent(words, 2, from, &size, err))
		return false;

	AUTO(entry) held = entry_ref(to.buffer->entry);
	runner->has_added = true;
	return buffer_copy(runner->queue, to, from, size, err);
}

static bool parse_pattern(const char *word, struct values *pattern, struct error *err)
{
	enum value_form form = value_form(word, strlen(word));

	pattern->byte_count = pattern->reference_count = 0;
	if (form != VALUE_TYPED && form != VALUE_BYTES)
		return fail(err, EINVAL, "expected a typed value such as f32:1.5, not '%.80s'",
			    word);
	if (!values_add(pattern, word, strlen(word), err))
		return false;
	if (!is_power_of_two(pattern->byte_count) || pattern->byte_count > MAX_PATTERN)
		return fail(err, EINVAL, "the value has %u bytes: expected a power of two up to %d",
			    pattern->byte_count, MAX_PATTERN);
	return true;
}

static bool run_fill(struct runner *runner, struct words words, struct error *err)
{
	struct values pattern;
	struct position to;
	uint64_t size;

	if (!parse_position(runner, words.list[0], &to, err) ||
	    !parse_pattern(words.list[1], &pattern, err) ||
	    !parse_extent(words, 2, to, &size, err) || !position_has(to, size, err))
		return false;
	if (to.offset % pattern.byte_count || size % pattern.byte_count)
		return fail(err, EINVAL,
			    "the offset (%" PRIu64 ") and the size (%" PRIu64
			    ") must be multiples of the value's %u bytes",
			    to.offset, size, pattern.byte_count);
	if (!size)
		return true;
	runner->has_added = true;
	buffer_materialize(to.buffer, runner->queue, to.offset + size);
	buffer_touch(to.buffer);
	storage_fill(runner->queue, buffer_span(to.buffer, to.offset), size, pattern.bytes,
		     pattern.byte_count);
	return true;
}

static bool run_set(struct runner *runner, struct words words, struct error *err)
{
	if (!await_earlier_launches(runner, err) ||
	    !context_set(runner->context, words.list[0], words.list[1], err))
		return false;
	journal_note(&runner->context->journal, runner->pid, "set %s %s", words.list[0],
		     words.list[1]);
	return true;
}

static bool run_trim(struct runner *runner, G_GNUC_UNUSED struct words words, struct error *err)
{
	if (!await_earlier_launches(runner, err))
		return false;
	context_trim(runner->context);
	return true;
}

static bool run_reset(struct runner *runner, G_GNUC_UNUSED struct words words, struct error *err)
{
	if (!await_earlier_launches(runner, err))
		return false;
	/* What an interrupted write left running ends here, and is not this write's failure. */
	queue_unref(runner->queue);
	runner->queue = queue_create();
	journal_note(&runner->context->journal, runner->pid, "reset");
	return context_reset(runner->context, err);
}

static const struct verb {
	const char *name;
	const char *usage;
	unsigned least, most;
	bool (*run)(struct runner *runner, struct words words, struct error *err);
} verbs[] = {
	{ "run", " PROGRAM/KERNEL DESCRIPTOR", 1, MAX_WORDS, run_run },
	{ "alloc", " BUFFER SIZE [align=N]", 2, 3, run_alloc },
	{ "free", " BUFFER", 1, 1, run_free },
	{ "copy", " FROM[+OFFSET] TO[+OFFSET] [SIZE]", 2, 3, run_copy },
	{ "fill", " BUFFER[+OFFSET] TYPE:VALUE [SIZE]", 2, 3, run_fill },
	{ "set", " KEY VALUE", 2, 2, run_set },
	{ "trim", "", 0, 0, run_trim },
	{ "reset", "", 0, 0, run_reset },
};

bool verb_run(struct runner *runner, struct words words, struct error *err)
{
	for (const struct verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++) {
		if (strcmp(verb->name, words.list[0]) != 0)
			continue;
		if (words.count - 1 < verb->least || words.count - 1 > verb->most)
			return fail(err, EINVAL, "%s: expected %s%s", verb->name, verb->name,
				    verb->usage);
		return verb->run(runner, words_after(words, 1), err) ||
		       fail_within(err, "%s", verb->name);
	}
	error_set(err, EINVAL, "'%.80s' is not a command; expected", words.list[0]);
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		error_append(err, "%s %s", i ? "," : "", verbs[i].name);
	return false;
}

void verbs_append_usage(GString *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		g_string_append_printf(text, "%s%s\n", verbs[i].name, verbs[i].usage);
}
