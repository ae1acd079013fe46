/* The files that take lines: `ctl`, and the kernels with their directory. */
#include "types.h"

#include "command/script.h"
#include "command/verbs.h"
#include "stream.h"
#include "text/descriptor.h"

#include <inttypes.h>
#include <string.h>

struct command_file {
	struct stream stream;
	struct script *script;
};

static bool feed_script(struct request *request, const char *text, size_t size, bool last)
{
	struct command_file *state = request->file->state;

	return script_feed(state->script, text, size, last, request->pid, &request->error);
}

static bool has_rest(const struct file *file)
{
	return script_has_rest(((struct command_file *)file->state)->script);
}

static bool open_script(struct request *request)
{
	static const struct stream_type type = { feed_script, has_rest };
	const struct node *node = request->node;
	struct command_file *state = request->file->state = g_new0(struct command_file, 1);

	state->stream.type = &type;
	state->script =
		script_create(node->context, node->kernel ? node->entry : NULL, node->kernel);
	return true;
}

static void release_script(struct file *file)
{
	struct command_file *state = file->state;

	stream_finish(&state->stream);
	script_destroy(state->script);
	g_free(state);
}

static bool read_script(struct request *request, uint64_t offset, size_t size)
{
	/* A file that has been written to has only its failure to tell. */
	if (stream_read_failure(request, size))
		return true;
	return read_snapshot(request, request->file->position ? UINT64_MAX : offset, size);
}

#define SCRIPT_HANDLERS                                                                            \
	.mode = S_IFREG | 0644, .open = open_script, .read = read_script, .write = stream_write,   \
	.flush = stream_flush, .release = release_script

static bool show_usage(G_GNUC_UNUSED struct node *node, GString *text,
		       G_GNUC_UNUSED struct error *err)
{
	verbs_append_usage(text);
	return true;
}

const struct node_type control_type = { SCRIPT_HANDLERS, .show = show_usage };

static void append_parameter_note(GString *text, const struct parameter *parameter, unsigned index)
{
	g_string_append_printf(text, "argument %u: ", index + 1);
	parameter_append(text, parameter);
	g_string_append(text, ": ");
	if (parameter->kind == PARAMETER_NUMBER && parameter->width > 1)
		g_string_append_printf(text, "%u times ", parameter->width);
	g_string_append(text, (const char *[]){
				      [PARAMETER_UNTOLD] = "a typed value",
				      [PARAMETER_NUMBER] = scalar_name(parameter->type),
				      [PARAMETER_STRUCT] = "a struct",
				      [PARAMETER_BUFFER] = "a buffer",
				      [PARAMETER_LOCAL] = "local:BYTES",
				      [PARAMETER_UNSUPPORTED] = "not supported",
			      }[parameter->kind]);
	if (parameter->size && parameter->kind != PARAMETER_NUMBER)
		g_string_append_printf(text, " of %u bytes", parameter->size);
	g_string_append(text, parameter->read_only ? ", only read\n" : "\n");
}

static bool show_kernel(struct node *node, GString *text, struct error *err)
{
	struct program *program = node->entry->object;
	int index = program_require(program, err) ? program_find_kernel(program, node->kernel, err)
						  : -1;

	if (index < 0)
		return false;

	const struct signature *signature = program->binary->signatures->pdata[index];
	const uint32_t *group = signature->required_group;
	signature_append(text, signature);
	g_string_append_c(text, '\n');
	for (unsigned i = 0; i < signature->parameter_count; i++)
		append_parameter_note(text, &signature->parameters[i], i);
	if (group[0])
		g_string_append_printf(text, "required_group: %u,%u,%u\n", group[0], group[1],
				       group[2]);
	g_string_append_printf(text, "max_group: %u\nlocal_memory: %" PRIu64 "\nsample: ",
			       signature->max_group, signature->local_bytes);
	descriptor_append_sample(text, signature);
	g_string_append_c(text, '\n');
	return true;
}

const struct node_type kernel_type = { SCRIPT_HANDLERS, .show = show_kernel };

static struct node *lookup_kernel(struct node *directory, const char *name, struct error *err)
{
	struct program *program = directory->entry->object;
	int index = program_settle(program, err) && program->binary
			    ? binary_find(program->binary, name)
			    : -1;

	if (index < 0)
		return NULL;

	struct node *node = node_create(&kernel_type, directory->context, directory->entry,
					FIRST_FREE_SLOT + index);
	node->kernel = g_strdup(name);
	return node;
}

static bool list_kernels(struct node *directory, GArray *listing, struct error *err)
{
	struct program *program = directory->entry->object;

	if (!program_settle(program, err))
		return false;
	for (unsigned i = 0; program->binary && i < program->binary->signatures->len; i++) {
		const char *name =
			((struct signature *)program->binary->signatures->pdata[i])->name;

		if (strlen(name) <= NAME_MAX && !strchr(name, '/'))
			listing_add(listing, name,
				    node_number(directory->entry, FIRST_FREE_SLOT + i), S_IFREG);
	}
	return true;
}

/* `>` asks for a kernel that is not there to be made, which is the time to say why it is not. */
static struct node *explain_missing_kernel(struct request *request, const char *name, mode_t mode)
{
	struct program *program = request->entry->object;

	if (S_ISREG(mode) && program_require(program, &request->error))
		program_find_kernel(program, name, &request->error);
	return NULL;
}

const struct node_type kernels_type = {
	.mode = S_IFDIR | 0755,
	.lookup = lookup_kernel,
	.list = list_kernels,
	.create = explain_missing_kernel,
};
