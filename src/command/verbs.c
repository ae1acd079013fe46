#include "command/verbs.h"

#include "base/units.h"
#include "command/graph.h"
#include "command/launch.h"
#include "command/named_queue.h"
#include "command/recording.h"
#include "context/subcontext.h"
#include "format/value.h"
#include "memory/copy.h"
#include "memory/names.h"
#include "memory/transfer.h"

#include <inttypes.h>
#include <string.h>

#define ALIGN_PREFIX "align="
#define MAX_ALIGNMENT GIB
/* A queued load or save holds a task and an open file. */
#define BACKLOG_BEFORE_FILE 256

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
	position->buffer =
		buffer_find(runner->context->space, reference.name, reference.length, err);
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
	return !runner->has_added || runner->asynchronous || queue_await(runner->queue, err);
}

/* Before a line that acts on the whole context, and so cannot be queued. */
static bool await_earlier_lines(struct runner *runner, struct error *err)
{
	return (!runner->has_added && !runner->asynchronous) || queue_await(runner->queue, err);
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
	return launch_add(runner, entry->object, slash + 1, words_after(words, 1), err);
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

/* A buffer with no name yet, of the kind that the path calls for. */
static struct entry *create_for(struct runner *runner, const char *path, struct error *err)
{
	const char *name;
	struct entry *folder = buffer_find_folder(runner->context->space, path, &name, err);

	return folder ? buffer_create(runner->context->space,
				      folder_buffer_type(runner->context->space, folder), 0644)
		      : NULL;
}

static bool give_name(struct runner *runner, const char *path, struct entry *entry,
		      struct error *err)
{
	const char *name;
	struct entry *folder = buffer_find_folder(runner->context->space, path, &name, err);

	if (folder)
		entry_link(folder, name, entry);
	return folder != NULL;
}

/* What the queue has yet to free may be just what is lacking. */
static bool give_size(struct runner *runner, struct buffer *buffer, uint64_t size,
		      struct error *err)
{
	return buffer_resize(buffer, size, err) ||
	       (err->code == ENOSPC && runner->queue->unfinished &&
		queue_await(runner->queue, err) && buffer_resize(buffer, size, err));
}

static bool run_alloc(struct runner *runner, struct words words, struct error *err)
{
	AUTO(entry) entry = create_for(runner, words.list[0], err);
	struct buffer *buffer = entry ? entry->object : NULL;
	uint64_t size;

	if (!entry || !parse_size(words.list[1], &size, err) ||
	    (words.count > 2 && !parse_alignment(words.list[2], &buffer->alignment, err)))
		return false;
	if (buffer->type->max_alignment && buffer->alignment > buffer->type->max_alignment)
		return fail(err, EINVAL, "host memory is aligned to %" PRIu64 " bytes, and no more",
			    buffer->type->max_alignment);
	return await_earlier_launches(runner, err) && give_size(runner, buffer, size, err) &&
	       give_name(runner, words.list[0], entry, err);
}

static bool run_free(struct runner *runner, struct words words, struct error *err)
{
	struct buffer *buffer = await_earlier_launches(runner, err)
					? buffer_find(runner->context->space, words.list[0],
						      strlen(words.list[0]), err)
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

	AUTO(entry) source = entry_ref(from.buffer->entry);
	AUTO(entry) target = entry_ref(to.buffer->entry);
	runner->has_added = true;
	if (!buffer_copy(runner->queue, to, from, size, err))
		return false;
	recording_note_buffer(runner->recording, from.buffer, false);
	recording_note_buffer(runner->recording, to.buffer, true);
	if (source == target)
		recording_give_up(runner->recording); /* it may have borrowed memory */
	return true;
}

static bool parse_pattern(const char *word, struct values *pattern, struct error *err)
{
	enum value_form form = value_form(word, strlen(word));

	values_init(pattern, false);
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
	if (!size) {
		recording_give_up(runner->recording);
		return true;
	}

	AUTO(entry) held = entry_ref(to.buffer->entry);
	if (!buffer_bind(to.buffer, err) || !position_has(to, size, err))
		return false;
	runner->has_added = true;
	buffer_use(to.buffer, runner->queue, to.offset + size, true);
	recording_note_buffer(runner->recording, to.buffer, true);
	storage_fill(runner->queue, buffer_span(to.buffer, to.offset), size, pattern.bytes,
		     pattern.byte_count);
	return true;
}

/* The words are BUFFER PATH [OFFSET]. */
static bool parse_file_order(const struct runner *runner, struct words words,
			     struct file_order *order, struct error *err)
{
	*order = (struct file_order){ words.list[1], 0, runner->pid, runner->line };
	return words.count < 3 ||
	       (parse_size(words.list[2], &order->start, err) &&
		(order->start <= MAX_BUFFER_SIZE ||
		 fail(err, EFBIG, "an offset may be at most %" PRIu64, MAX_BUFFER_SIZE)));
}

static bool run_load(struct runner *runner, struct words words, struct error *err)
{
	const char *path = words.list[0];
	struct file_order order;

	/* The file is opened now, so it must not be one that the queue has yet to save. */
	if (!parse_file_order(runner, words, &order, err) || !await_earlier_launches(runner, err) ||
	    !runner_await_backlog(runner, BACKLOG_BEFORE_FILE, err) ||
	    (runner->queue->has_saved && !queue_await(runner->queue, err)))
		return false;
	runner->queue->has_saved = false;

	struct buffer *found = buffer_find(runner->context->space, path, strlen(path), err);
	AUTO(entry) entry = found ? entry_ref(found->entry) : create_for(runner, path, err);
	runner->has_added = true;
	return entry && transfer_load(runner->queue, entry->object, order, err) &&
	       (found || give_name(runner, path, entry, err));
}

static bool run_save(struct runner *runner, struct words words, struct error *err)
{
	struct file_order order;
	struct buffer *buffer =
		parse_file_order(runner, words, &order, err) &&
				runner_await_backlog(runner, BACKLOG_BEFORE_FILE, err)
			? buffer_find(runner->context->space, words.list[0], strlen(words.list[0]),
				      err)
			: NULL;

	runner->has_added = runner->queue->has_saved = true;
	return buffer && transfer_save(runner->queue, buffer, order, err);
}

static struct entry *find_named(struct entry *folder, const char *what, const char *name,
				struct error *err)
{
	struct entry *entry = entry_child(folder, name);

	if (!entry)
		error_set(err, ENOENT, "there is no %s '%.200s'", what, name);
	return entry;
}

static bool run_replay(struct runner *runner, struct words words, struct error *err)
{
	struct entry *graph = find_named(runner->context->graphs, "graph", words.list[0], err);
	uint64_t count = 1;

	runner->has_added = true;
	return graph && (words.count < 2 || parse_size(words.list[1], &count, err)) &&
	       graph_replay(graph, runner, count, err);
}

static bool run_wait(struct runner *runner, struct words words, struct error *err)
{
	if (!words.count && runner->asynchronous)
		named_queues_precede(runner->context, runner->queue);
	if (!words.count)
		return runner->asynchronous || named_queues_await(runner->context, err);

	struct entry *entry = find_named(runner->context->queues, "queue", words.list[0], err);
	if (!entry)
		return false;

	AUTO(entry) held = entry_ref(entry);
	if (runner->asynchronous)
		queue_follow(runner->queue, named_queue_current(entry->object));
	return runner->asynchronous || named_queue_await(entry->object, err) ||
	       fail_within(err, "queues/%s", entry->name);
}

static bool run_set(struct runner *runner, struct words words, struct error *err)
{
	if (!await_earlier_lines(runner, err) ||
	    !context_set(runner->context, words.list[0], words.list[1], err))
		return false;
	journal_note(&runner->context->supervisor->journal, runner->pid, "set %s %s", words.list[0],
		     words.list[1]);
	return true;
}

static bool run_trim(struct runner *runner, G_GNUC_UNUSED struct words words, struct error *err)
{
	if (!await_earlier_lines(runner, err))
		return false;
	context_trim(runner->context);
	return true;
}

static bool run_reset(struct runner *runner, G_GNUC_UNUSED struct words words, struct error *err)
{
	if (!await_earlier_lines(runner, err))
		return false;
	/* What an interrupted write left running ends here, and is not this write's failure. */
	if (!runner->asynchronous) {
		queue_unref(runner->queue);
		runner->queue = queue_create();
		runner->queue->spoils_nothing = true;
	}
	journal_note(&runner->context->supervisor->journal, runner->pid, "reset");
	return context_reset(runner->context, err);
}

static bool run_owner(struct runner *runner, struct words words, struct error *err)
{
	const char *word = words.list[0];
	uint64_t owner = 0;

	if (strcmp(word, "none") != 0 &&
	    !g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &owner, NULL))
		return fail(err, EINVAL, "expected the number of a process, or none, not '%.80s'",
			    word);
	if (!await_earlier_lines(runner, err) ||
	    !subcontext_set_owner(runner->context, (pid_t)owner, err))
		return false;
	journal_note(&runner->context->supervisor->journal, runner->pid, "owner %s", word);
	return true;
}

static const struct verb {
	const char *name;
	const char *usage;
	unsigned least, most;
	bool (*run)(struct runner *runner, struct words words, struct error *err);
	bool can_be_recorded;
} verbs[] = {
	{ "run", " PROGRAM/KERNEL DESCRIPTOR", 1, MAX_WORDS, run_run, true },
	{ "alloc", " BUFFER SIZE [align=N]", 2, 3, run_alloc },
	{ "free", " BUFFER", 1, 1, run_free },
	{ "copy", " FROM[+OFFSET] TO[+OFFSET] [SIZE]", 2, 3, run_copy, true },
	{ "fill", " BUFFER[+OFFSET] TYPE:VALUE [SIZE]", 2, 3, run_fill, true },
	{ "load", " BUFFER PATH [OFFSET]", 2, 3, run_load },
	{ "save", " BUFFER PATH [OFFSET]", 2, 3, run_save },
	{ "replay", " GRAPH [COUNT]", 1, 2, run_replay },
	{ "wait", " [QUEUE]", 0, 1, run_wait },
	{ "set", " KEY VALUE", 2, 2, run_set },
	{ "trim", "", 0, 0, run_trim },
	{ "reset", "", 0, 0, run_reset },
	{ "owner", " PID", 1, 1, run_owner },
};

static const struct verb *find_verb(struct words words, struct error *err)
{
	for (const struct verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++) {
		if (strcmp(verb->name, words.list[0]) != 0)
			continue;
		if (words.count - 1 >= verb->least && words.count - 1 <= verb->most)
			return verb;
		error_set(err, EINVAL, "%s: expected %s%s", verb->name, verb->name, verb->usage);
		return NULL;
	}
	error_set(err, EINVAL, "'%.80s' is not a command; expected", words.list[0]);
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		error_append(err, "%s %s", i ? "," : "", verbs[i].name);
	return NULL;
}

bool verb_check(struct words words, struct error *err)
{
	return find_verb(words, err) != NULL;
}

bool verb_run(struct runner *runner, struct words words, struct error *err)
{
	const struct verb *verb = find_verb(words, err);

	if (!verb)
		return false;
	if (!verb->can_be_recorded)
		recording_give_up(runner->recording);
	return verb->run(runner, words_after(words, 1), err) || fail_within(err, "%s", verb->name);
}

void verbs_append_usage(GString *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		g_string_append_printf(text, "%s%s\n", verbs[i].name, verbs[i].usage);
}
