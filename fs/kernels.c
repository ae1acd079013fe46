/* A program's `kernels/`, and its files. */
#include "commands.h"

#include "program/program.h"
#include "text/descriptor.h"
#include "types.h"

#include <inttypes.h>
#include <string.h>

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
				      [PARAMETER_INTEGER] = parameter->size == 8
								    ? "a buffer or an integer"
								    : "an integer",
				      [PARAMETER_STRUCT] = "a struct",
				      [PARAMETER_BUFFER] = "a buffer",
				      [PARAMETER_LOCAL] = "local:BYTES",
				      [PARAMETER_UNSUPPORTED] = "not supported",
			      }[parameter->kind]);
	if (parameter->size && parameter->kind != PARAMETER_NUMBER &&
	    parameter->kind != PARAMETER_BUFFER)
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

static const struct node_type kernel_type = { COMMAND_HANDLERS, .open = open_commands,
					      .read = read_commands, .show = show_kernel };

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
