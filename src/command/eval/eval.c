#include "command/eval/eval.h"

#include "command/buffer_verbs.h"
#include "command/eval/programs.h"
#include "command/eval/scratch.h"
#include "command/launch.h"
#include "command/routine_call.h"
#include "command/undo.h"
#include "memory/names.h"
#include "memory/reader.h"

/* So many of a context's latest expressions need not be planned again. */
#define MOST_REMEMBERED 64

/* An evaluation, with the buffers and the programs that it runs on. */
struct execution {
	struct buffer_finder finder;
	struct runner *runner;
	const struct evaluation *evaluation;
	GPtrArray *buffers;  /* an entry or NULL for each array */
	GPtrArray *programs; /* an entry for each pass that is run and is no routine, or NULL */
};

static struct buffer *find_named(const struct runner *runner, const char *path, struct error *err)
{
	return buffer_find(runner->context->space, path, strlen(path), err);
}

static bool find_array(void *runner, const char *name, struct array_type *type, struct error *err)
{
	const struct buffer *buffer = find_named(runner, name, err);

	if (!buffer)
		return false;
	if (!buffer_array(buffer))
		return fail(err, EINVAL,
			    "%.80s has no type: write one, such as f32, to %.80s@shape", name,
			    name);
	*type = *buffer_array(buffer);
	return true;
}

static struct buffer *buffer_of(const struct execution *execution, const struct stored *array)
{
	const struct entry *entry = execution->buffers->pdata[array->number];

	return entry ? entry->object : NULL;
}

/* Others may have run since the sizes were given to the kernel. */
static struct buffer *find_numbered(const struct buffer_finder *finder, const char *name,
				    struct error *err)
{
	const struct execution *execution = (const struct execution *)finder;
	const struct stored *array =
		execution->evaluation->arrays->pdata[strtoul(name + 1, NULL, 10)];
	struct buffer *buffer = buffer_of(execution, array);

	if (buffer->contents.size == array_size(&array->type))
		return buffer;
	error_set(err, EINVAL, "%.80s has changed its size meanwhile",
		  array->name ? array->name : "the target");
	return NULL;
}

/* Takes over the entry of an empty buffer, and makes it the array's. */
static WAITS bool allocate(struct execution *execution, const struct stored *array,
			   struct entry *entry, struct error *err)
{
	struct buffer *buffer = entry->object;
	uint64_t size = array_size(&array->type);

	execution->buffers->pdata[array->number] = entry;
	while (!buffer_resize(buffer, size, err) || (size && !buffer_bind(buffer, err)))
		if (!runner_await_more_memory(execution->runner, err))
			return false;
	if (!array->needs_zeros)
		buffer_overwrite(buffer, execution->runner->queue, 0, size);
	buffer_infer_array(buffer, &array->type);
	return true;
}

static WAITS bool allocate_for_pass(struct execution *execution, unsigned pass, struct error *err)
{
	const GPtrArray *arrays = execution->evaluation->arrays;

	for (unsigned i = 0; i < arrays->len; i++) {
		const struct stored *array = arrays->pdata[i];

		if (array->first_pass != pass || buffer_of(execution, array))
			continue;
		if (!array->needs_zeros)
			execution->buffers->pdata[i] =
				scratch_reuse(execution->runner->queue, array_size(&array->type));
		if (!buffer_of(execution, array) &&
		    !allocate(execution, array,
			      buffer_create(execution->runner->context->space, &device_buffer, 0),
			      err))
			return false;
	}
	return true;
}

static void release_after_pass(struct execution *execution, unsigned pass)
{
	const GPtrArray *arrays = execution->evaluation->arrays;

	for (unsigned i = 0; i < arrays->len; i++) {
		const struct stored *array = arrays->pdata[i];

		if (array->last_pass == pass && array->feeds_result &&
		    array != execution->evaluation->result)
			scratch_release(execution->runner->queue,
					g_steal_pointer(&execution->buffers->pdata[i]));
	}
}

/* Not inlined, since the operation is large. */
G_NO_INLINE static WAITS bool launch_pass(struct execution *execution, unsigned index,
					  struct error *err)
{
	const struct pass *pass = execution->evaluation->passes->pdata[index];
	const struct entry *program = execution->programs->pdata[index];
	struct runner *runner = execution->runner;
	g_autofree char *descriptor = g_strdup(pass->descriptor->str);
	struct operation operation;
	char *list[MAX_WORDS];
	struct words words = { list };

	runner->finder = &execution->finder;
	list[ROUTINE_SECOND] = NULL;

	bool launched =
		words_split(descriptor, &words, err) &&
		(program ? launch_add(runner, program->object, pass->kernel, words, &operation, err)
			 : routine_add(runner, &pass->routine, list, err));
	runner->finder = NULL;
	return launched;
}

static WAITS bool run_passes(struct execution *execution, struct error *err)
{
	const GPtrArray *passes = execution->evaluation->passes;

	for (unsigned pass = 1; pass <= passes->len; pass++) {
		if (((const struct pass *)passes->pdata[pass - 1])->feeds_result &&
		    (!allocate_for_pass(execution, pass, err) ||
		     !launch_pass(execution, pass - 1, err)))
			return false;
		release_after_pass(execution, pass);
		task_yield_if_due();
	}
	return true;
}

/* Whether the last pass may write straight to the target. */
static bool can_write_to(const struct execution *execution, const struct buffer *target)
{
	const struct evaluation *evaluation = execution->evaluation;

	for (unsigned i = 0; i < evaluation->arrays->len; i++) {
		const struct stored *array = evaluation->arrays->pdata[i];

		if (buffer_of(execution, array) == target &&
		    array->last_gather == evaluation->passes->len)
			return false;
	}
	return target->contents.size == array_size(&evaluation->result->type) &&
	       target->contents.size && !buffer_is_lost(target);
}

static WAITS bool assign(struct execution *execution, const char *path, struct error *err)
{
	struct runner *runner = execution->runner;
	const struct stored *result = execution->evaluation->result;
	struct buffer *target = find_named(runner, path, err);
	AUTO(entry) held = target ? entry_ref(target->entry) : NULL;

	if (target && can_write_to(execution, target)) {
		execution->buffers->pdata[result->number] = entry_ref(held);
		if (!run_passes(execution, err) || !queue_is_sound(runner->queue, err))
			return false;
		if (!buffer_array(target) ||
		    !array_types_equal(buffer_array(target), &result->type))
			undoable_infer(runner->queue, target, &result->type);
		return true;
	}

	struct entry *fresh =
		target ? buffer_create_stand_in(target) : runner_create_buffer(runner, path, err);
	if (!fresh || !allocate(execution, result, fresh, err) || !run_passes(execution, err))
		return false;
	return target ? undoable_take(runner->queue, target, fresh->object, err)
		      : runner_name_buffer(runner, path, fresh, err);
}

static WAITS bool answer(struct execution *execution, GArray *answers, struct error *err)
{
	const struct evaluation *evaluation = execution->evaluation;
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	if (!run_passes(execution, err) || !queue_await(execution->runner->queue, err))
		return false;

	AUTO(reader) reader = reader_create(buffer_of(execution, evaluation->result));
	if (!reader_append(reader, 0, sizeof(int64_t), bytes, err))
		return false;
	g_array_append_vals(answers, bytes->data, 1);
	return true;
}

/* Nothing has waited since its buffers' types were looked at. A question adds to `answers`. */
static WAITS bool execute(struct runner *runner, const struct evaluation *evaluation,
			  const char *target, GArray *answers, struct error *err)
{
	g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func((GDestroyNotify)entry_unref);
	g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)entry_unref);
	struct execution execution = { { find_numbered }, runner, evaluation, buffers, programs };

	for (unsigned i = 0; i < evaluation->arrays->len; i++) {
		const char *name = ((const struct stored *)evaluation->arrays->pdata[i])->name;

		g_ptr_array_add(buffers,
				name ? entry_ref(find_named(runner, name, err)->entry) : NULL);
	}
	for (unsigned i = 0; i < evaluation->passes->len; i++) {
		const struct pass *pass = evaluation->passes->pdata[i];
		bool has_program = pass->form && pass->feeds_result;
		struct entry *program = has_program ? pass_program(runner, pass, err) : NULL;

		if (has_program && !program)
			return false;
		g_ptr_array_add(programs, program);
	}
	return evaluation->is_question ? answer(&execution, answers, err)
				       : assign(&execution, target, err);
}

/* Leaves the target's name in `line`, and returns the expression after it; or NULL. */
static const char *split_assignment(struct words words, GString *line, struct error *err)
{
	bool is_apart = words.count > 1 && *words.list[1] == '=';
	size_t length = is_apart ? strlen(words.list[0]) : strcspn(words.list[0], "=");

	for (unsigned i = 0; i < words.count; i++)
		g_string_append_c(g_string_append(line, words.list[i]), ' ');
	g_strchomp(line->str);
	if (line->str[length + is_apart] != '=' || !length ||
	    (is_apart ? line->str[length - 1] == ']' : !expression_is_name(line->str, length))) {
		error_set(err, EINVAL, "expected eval BUFFER = EXPRESSION, with a whole buffer");
		return NULL;
	}
	line->str[length] = '\0';
	return g_strchug(line->str + length + is_apart + 1);
}

static struct evaluation *recall(struct runner *runner, const char *text)
{
	struct evaluation *evaluation = g_hash_table_lookup(runner->context->evaluations, text);

	for (unsigned i = 0; evaluation && i < evaluation->arrays->len; i++) {
		const struct stored *array = evaluation->arrays->pdata[i];
		struct array_type type;
		struct error ignored;

		if (array->name && (!find_array(runner, array->name, &type, &ignored) ||
				    !array_types_equal(&type, &array->type)))
			return NULL;
	}
	return evaluation ? evaluation_ref(evaluation) : NULL;
}

static struct evaluation *plan(struct runner *runner, const char *text, uint64_t seed,
			       GArray *answers, struct error *err)
{
	GHashTable *remembered = runner->context->evaluations;
	const struct evaluation_input input = { text,	&runner->context->supervisor->device->info,
						seed,	find_array,
						runner, answers };
	AUTO(expression) expression = expression_parse_numpy(text, strlen(text), err);
	struct evaluation *evaluation =
		expression ? evaluation_plan(&input, expression, err) : NULL;

	if (!evaluation || !evaluation->is_repeatable)
		return evaluation;
	if (g_hash_table_size(remembered) == MOST_REMEMBERED)
		g_hash_table_remove_all(remembered);
	g_hash_table_insert(remembered, g_strdup(text), evaluation_ref(evaluation));
	return evaluation;
}

WAITS bool run_eval(struct runner *runner, struct words words, struct error *err)
{
	g_autoptr(GString) target = g_string_sized_new(128);
	g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(int64_t));
	const char *text = split_assignment(words, target, err);
	uint64_t seed = (uint64_t)g_random_int() << 32 | g_random_int();

	if (!runner->context->evaluations)
		runner->context->evaluations = g_hash_table_new_full(
			g_str_hash, g_str_equal, g_free, (GDestroyNotify)evaluation_unref);
	while (text) {
		AUTO(evaluation) evaluation = recall(runner, text);

		if (!evaluation)
			evaluation = plan(runner, text, seed, answers, err);
		if (!evaluation || !execute(runner, evaluation, target->str, answers, err))
			break;
		if (!evaluation->is_question)
			return true;
	}
	return false;
}
