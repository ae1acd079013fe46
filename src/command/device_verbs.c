#include "command/device_verbs.h"

#include "base/units.h"
#include "command/launch.h"
#include "memory/copy.h"
#include "memory/names.h"

#include <inttypes.h>
#include <string.h>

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
	return index >= words.count || size_parse_word(words.list[index], size, err);
}

WAITS bool run_run(struct runner *runner, struct words words, struct operation *operation,
		   struct error *err)
{
	const char *path = words.list[0], *slash = strchr(path, '/');

	if (!slash)
		return fail(err, EINVAL, "expected PROGRAM/KERNEL, not '%.80s'", path);

	struct entry *entry = entry_find(runner->context->programs, path, slash - path);
	if (!entry || entry->kind != ENTRY_PROGRAM)
		return fail(err, ENOENT, "there is no program '%.*s'", (int)MIN(slash - path, 200),
			    path);
	return launch_add(runner, entry->object, slash + 1, words_after(words, 1), operation, err);
}

WAITS bool run_copy(struct runner *runner, struct words words, struct operation *operation,
		    struct error *err)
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

	/* A copy within one buffer may have borrowed memory. */
	operation->is_repeatable = size && source != target && !source->removed && !target->removed;
	if (!operation->is_repeatable)
		return true;
	operation->program = NULL;
	operation->buffer_count = 2;
	operation->buffers[0] = (struct buffer_use){ from.buffer, false };
	operation->buffers[1] = (struct buffer_use){ to.buffer, true };
	operation->command.copy = span_copy_command(buffer_span(to.buffer, to.offset),
						    buffer_span(from.buffer, from.offset), size);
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

WAITS bool run_fill(struct runner *runner, struct words words, struct operation *operation,
		    struct error *err)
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
	operation->is_repeatable = false;
	if (!size)
		return true;

	AUTO(entry) held = entry_ref(to.buffer->entry);
	if (!buffer_bind(to.buffer, err) || !position_has(to, size, err) ||
	    !position_is_aligned(to, pattern.byte_count, err))
		return false;

	struct span span = buffer_span(to.buffer, to.offset);
	runner->has_added = true;
	buffer_use(to.buffer, runner->queue, to.offset + size, true);
	storage_fill(runner->queue, span, size, pattern.bytes, pattern.byte_count);
	operation->is_repeatable = !held->removed;
	operation->program = NULL;
	operation->buffer_count = 1;
	operation->buffers[0] = (struct buffer_use){ to.buffer, true };
	operation->command.fill = span_fill_command(span, size, pattern.bytes, pattern.byte_count);
	return true;
}
