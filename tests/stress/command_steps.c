/* Steps that write commands and descriptors. */
#include "model.h"

#define MOST_FILES 8

/* Lines on their way to `ctl` or a queue, in one write. */
struct script {
	struct side *side;
	int channel;
	GString *text;
};

static bool range_fits(struct range range)
{
	return range.slot->buffer.bytes && range.offset + range.size <= slot_size(range.slot);
}

static bool command_fits(const struct command *command)
{
	return range_fits(command->from) && range_fits(command->to);
}

static bool overlap(struct range a, struct range b)
{
	return a.slot == b.slot && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

static bool command_choose(struct side *side, unsigned kind, struct command *command)
{
	struct slot *to = any_buffer(side, true);
	struct slot *from = kind == COMMAND_FILL ? to : any_buffer(side, true);
	unsigned width = kind == COMMAND_FILL ? 1U << below(4) : 1;
	size_t alignment = kind == COMMAND_LAUNCH ? side->alignment : width;

	if (!to || !from)
		return false;

	struct range source = any_range(from, alignment), target = any_range(to, alignment);
	source.size = target.size =
		MIN(target.size, slot_size(from) - source.offset) / width * width;
	*command = (struct command){ kind, source, target, width };
	memcpy(&command->value, noise(width), width);
	return kind != COMMAND_LAUNCH || (target.size && !overlap(source, target));
}

static const char *range_word(struct range range)
{
	return range.offset ? text_of("%s+%zu", range.slot->word, range.offset) : range.slot->word;
}

/* The size of a group is given, since PoCL compiles a kernel again for each. */
static const char *descriptor(const struct command *command)
{
	return text_of("cover=%zu local=64 %s %s %zu %" PRIu64 "\n", command->to.size,
		       range_word(command->from), range_word(command->to), command->to.size,
		       command->value);
}

static const char *command_line(const struct command *command)
{
	if (command->kind == COMMAND_COPY)
		return text_of("copy %s %s %zu\n", range_word(command->from),
			       range_word(command->to), command->to.size);
	if (command->kind == COMMAND_FILL)
		return text_of("fill %s u%u:%" PRIu64 " %zu\n", range_word(command->to),
			       8 * command->width, command->value, command->to.size);
	return text_of("run stress/mix %s", descriptor(command));
}

static void command_apply(const struct command *command)
{
	const uint8_t *in = range_bytes(command->from), *value = (const uint8_t *)&command->value;
	uint8_t *out = range_bytes(command->to);
	size_t size = command->to.size, last = command->width - 1;

	if (command->kind == COMMAND_COPY)
		memmove(out, in, size);
	else if (command->kind == COMMAND_FILL)
		for (size_t i = 0; i < size; i++)
			out[i] = value[i & last];
	else
		for (size_t i = 0; i < size; i++)
			out[i] = out[i] * 31 + in[i] + *value + i;
}

static void add_line(struct script *script, const char *line)
{
	note("%td: %s", script->side - model.sides, line);
	g_string_append(script->text, line);
}

static void add_command(struct script *script)
{
	struct command command;

	if (!command_choose(script->side, below(COMMAND_KIND_COUNT), &command))
		return;
	add_line(script, command_line(&command));
	command_apply(&command);
}

/* The model is ahead of the buffers from the first line on, so they can be checked only before. */
static struct slot *name_to_discard(struct script *script)
{
	struct slot *slot = any_name(script->side);

	if (!script->text->len)
		slot_check_sometimes(slot);
	return slot;
}

static void add_alloc(struct script *script)
{
	struct slot *slot = name_to_discard(script);
	size_t size = any_size();
	bool aligns = script->side->alignment == 1 && one_in(8);

	add_line(script, text_of("alloc %s %zu%s\n", slot->word, size, aligns ? " align=4K" : ""));
	slot_vacate(slot);
	slot_resize(slot, size);
}

static void add_free(struct script *script)
{
	struct slot *slot = name_to_discard(script);

	if (slot->buffer.bytes)
		add_line(script, text_of("free %s\n", slot->word));
	slot_vacate(slot);
}

static struct outside_file *add_file(struct script *script, const void *bytes, size_t size)
{
	static unsigned serial;
	struct outside_file file = { g_strdup_printf("%s/%u-%u", options.scratch, model.client,
						     serial++),
				     g_bytes_new(bytes, size) };
	struct outside_file *added = g_memdup2(&file, sizeof(file));

	g_ptr_array_add(script->side->files, added);
	return added;
}

static void add_save(struct script *script)
{
	struct slot *slot = any_buffer(script->side, true);

	if (slot)
		add_line(
			script,
			text_of("save %s '%s'\n", slot->word,
				add_file(script, slot->buffer.bytes->data, slot_size(slot))->path));
}

/* From a new file, or from one that some queue may have yet to save. */
static void add_load(struct script *script)
{
	const GPtrArray *files = script->side->files;
	struct outside_file *file = files->len ? files->pdata[files->len - 1] : NULL;
	struct slot *slot = name_to_discard(script);

	if (!file || one_in(2)) {
		size_t size = any_size();
		const uint8_t *bytes = noise(size);

		file = add_file(script, bytes, size);
		file_replace(AT_FDCWD, file->path, bytes, size);
	}
	add_line(script, text_of("load %s '%s'\n", slot->word, file->path));
	slot_resize(slot, 0);
	slot_store(slot, 0, g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
}

static void graph_extend(struct side *side, struct graph *graph, const char *name)
{
	int fd = file_open(side->context, text_of("graphs/%s", name),
			   O_WRONLY | O_CREAT | (graph->count ? O_APPEND : O_TRUNC));

	note("%td: graphs/%s keeps %u lines", side - model.sides, name, graph->count);
	for (unsigned more = 1 + below(GRAPH_LINES - graph->count); more; more--) {
		struct command command;

		if (command_choose(side, below(COMMAND_KIND_COUNT), &command)) {
			must(lines_write(fd, command_line(&command)));
			graph->lines[graph->count++] = command;
		}
	}
	must(close(fd));
}

/* A graph stays for as long as its lines fit the buffers that have those names now. */
static void add_replay(struct script *script)
{
	struct graph *graph = &ANY_OF(script->side->graphs);
	g_autofree char *name =
		g_strdup_printf("c%u-%td", model.client, graph - script->side->graphs);
	unsigned count = 1 + below(3);

	for (unsigned i = 0; i < graph->count; i++)
		if (!command_fits(&graph->lines[i]))
			graph->count = 0;
	/* An earlier line of this script may replay it as it is. */
	if (!script->text->len && (!graph->count || (graph->count < GRAPH_LINES && one_in(8))))
		graph_extend(script->side, graph, name);
	if (!graph->count)
		return;
	add_line(script, text_of("replay %s %u\n", name, count));
	for (unsigned i = 0; i < count * graph->count; i++)
		command_apply(&graph->lines[i % graph->count]);
}

static void add_wait(struct script *script)
{
	add_line(script,
		 one_in(20) ? "trim\n"
			    : text_of("wait c%u-%" PRIu64 "\n", model.client, below(QUEUE_COUNT)));
}

/* Sometimes in two writes, cut anywhere. */
static bool send(int fd, const GString *text)
{
	size_t cut = one_in(6) ? below(text->len) : 0;

	if (cut)
		file_write(fd, text->str, cut);
	if (text->len)
		file_write(fd, text->str + cut, text->len - cut);
	return text->len > 0;
}

bool step_commands(void)
{
	static void (*const adders[])(struct script *) = {
		add_command, add_command, add_command, add_command, add_command, add_command,
		add_command, add_command, add_command, add_command, add_command, add_command,
		add_replay,  add_replay,  add_replay,  add_replay,  add_alloc,	 add_alloc,
		add_free,    add_load,	  add_save,    add_wait,
	};
	struct side *side = any_side();
	bool queues = !one_in(4);
	g_autoptr(GString) text = g_string_new(NULL);
	struct script script = { side, queues ? ANY_OF(side->queues) : side->ctl, text };

	if (side->files->len >= MOST_FILES)
		side_drain(side);
	for (unsigned count = one_in(4) ? 2 + below(6) : 1; count; count--)
		ANY_OF(adders)(&script);
	note("write those to %s, descriptor %d", queues ? "a queue" : "ctl", script.channel);
	side->has_queued |= queues;
	return send(script.channel, text);
}

bool step_kernel_file(void)
{
	struct side *side = any_side();
	g_autoptr(GString) text = g_string_new(NULL);
	struct script script = { side, side->kernel, text };
	struct command command;

	for (unsigned count = 1 + below(3); count; count--) {
		if (command_choose(side, COMMAND_LAUNCH, &command)) {
			add_line(&script, descriptor(&command));
			command_apply(&command);
		}
	}
	return send(script.channel, text);
}

/* The line before a bad one runs, and the line after it does not. */
bool step_refused(void)
{
	struct side *side = any_side();
	struct command before, after;

	if (!command_choose(side, below(COMMAND_KIND_COUNT), &before) ||
	    !command_choose(side, COMMAND_FILL, &after))
		return false;

	const struct slot *slot = after.to.slot;
	must_fail(EINVAL,
		  lines_send(side->context, "ctl",
			     text_of("%sfill %s u8:1 %zu\n%s", command_line(&before), slot->word,
				     slot_size(slot) + 1, command_line(&after))));
	command_apply(&before);
	return true;
}

bool step_drain(void)
{
	side_drain(any_side());
	return true;
}

/* No setting may change a result. The usual value, which comes first, holds most of the time. */
bool step_set(void)
{
	static const char *const settings[][3] = {
		{ "staging.count", "32", "2" },
		{ "staging.size", "2M", "1M" },
		{ "pool.device.max_pooled", "1M", "0" },
		{ "pool.device.size", "256M", "0" },
		{ "pool.host.size", "1G", "0" },
		{ "sync", "off", "on" },
		{ "profile", "off", "on" },
		{ "check", "off", "on" },
	};
	const char *const *setting = ANY_OF(settings);
	int context = any_side()->context;

	ctl(context, "set %s %s\n", setting[0], setting[1 + one_in(5)]);
	return true;
}
