/* `programs/`, a program's directory, and the files that are stored in it. */
#include "types.h"

#include "async/folders.h"
#include "caller.h"
#include "descriptors.h"
#include "program/program.h"
#include "program_copy.h"

#include <string.h>

static const struct node_type program_type, program_folder_type;

static void note_edit(struct request *request, const struct entry *entry)
{
	struct program *program = program_of(entry);

	if (program)
		program_edited(program, request->pid);
}

void touch_document(struct request *request)
{
	note_edit(request, request->entry);
}

/*
 * Closing `image` builds it and reports a failure, but only at the last close. A shell's children
 * each close their copy of a file that is not yet whole.
 */
static WAITS bool flush_document(struct request *request)
{
	struct program *program = program_of(request->entry);

	if (!request->file->position || !program ||
	    request->entry != entry_child(program->entry, "image"))
		return true;

	AUTO(entry) held = entry_ref(program->entry);
	if (caller_was_killed(request->pid) || !descriptors_are_all_closed(request) ||
	    program_copy_is_under_way(request))
		return true;

	/* A launch is likely to follow, and a GPU's driver starts about as slowly as a compiler. */
	AUTO(engine)
	engine = supervisor_engine(request->node->context->supervisor, &request->error);
	return program_settle(program, &request->error) &&
	       (!program->failure || fail_plainly(&request->error, ENOEXEC));
}

static const struct node_type document_type = {
	.mode = S_IFREG,
	.stored = true,
	.stat = stat_document,
	.truncate = truncate_document,
	.touched = touch_document,
	.read = read_document,
	.write = write_document,
	.flush = flush_document,
};

static WAITS bool settle(struct node *node, struct error *err)
{
	return program_settle(node->entry->object, err);
}

WAITS bool settle_program(struct request *request)
{
	return settle(request->node, &request->error);
}

static WAITS bool show_status(struct node *node, GString *text, struct error *err)
{
	const struct program *program = node->entry->object;

	if (!settle(node, err))
		return false;
	g_string_append(text, program_is_built(program) ? "built\n"
			      : program->failure	? "failed\n"
							: "empty\n");
	return true;
}

static WAITS bool show_log(struct node *node, GString *text, struct error *err)
{
	const struct program *program = node->entry->object;

	if (!settle(node, err))
		return false;
	g_string_append(text, program->edition ? program->edition->log->str : "");
	return true;
}

static WAITS bool show_description(struct node *node, GString *text,
				   void (*append)(GString *text,
						  const struct description *description),
				   struct error *err)
{
	const struct program *program = node->entry->object;

	if (!settle(node, err))
		return false;
	if (program->edition)
		edition_append_description(text, program->edition, append);
	return true;
}

static WAITS bool show_contents(struct node *node, GString *text, struct error *err)
{
	return show_description(node, text, description_append_contents, err);
}

static WAITS bool show_properties(struct node *node, GString *text, struct error *err)
{
	return show_description(node, text, description_append_properties, err);
}

static const struct node_type *type_of(const struct entry *entry)
{
	if (entry->kind == ENTRY_PROGRAM)
		return &program_type;
	return entry->kind == ENTRY_FOLDER ? &program_folder_type : &document_type;
}

static struct node *create_in_program(struct request *request, const char *name, mode_t mode)
{
	note_edit(request, request->entry);
	return folder_add(request->node, name,
			  S_ISDIR(mode) ? folder_create(mode & ALLPERMS)
					: document_create(mode & ALLPERMS));
}

static bool remove_in_program(struct request *request, struct node *child)
{
	note_edit(request, request->entry);
	return folder_remove(request, child);
}

static bool rename_in_program(struct request *request, struct node *child, struct node *directory,
			      const char *name)
{
	note_edit(request, request->entry);
	note_edit(request, directory->entry);
	return folder_rename(request, child, directory, name);
}

#define PROGRAM_FOLDER_HANDLERS                                                                    \
	FOLDER_HANDLERS, .lookup = folder_lookup, .create = create_in_program,                     \
			 .remove = remove_in_program, .rename = rename_in_program

static const struct node_type program_folder_type = { PROGRAM_FOLDER_HANDLERS };

static const struct node_type program_type = {
	PROGRAM_FOLDER_HANDLERS,
	.fixed =
		(const struct fixed_file[]){
			{ "status", GENERATED(show_status) },
			{ "log", GENERATED(show_log) },
			{ "contents", GENERATED(show_contents) },
			{ "properties", GENERATED(show_properties) },
			{ "binary", &binary_type },
			{ "kernels", &kernels_type },
			{ "kernels.json", &kernels_json_type },
			{ "globals", &globals_type },
			{ 0 },
		},
};

static struct entry *programs_top(struct context *context)
{
	return context->programs;
}

static struct node *create_program(struct request *request, const char *name, mode_t mode)
{
	if (S_ISDIR(mode)) {
		struct entry *program =
			program_create(request->node->context->space, request->node->context->cache,
				       mode & ALLPERMS);

		program_copy_allow(request, program);
		return folder_add(request->node, name, program);
	}
	error_set(&request->error, EPERM,
		  "a program is a directory: mkdir programs/%s, and write to programs/%s/image",
		  name, name);
	return NULL;
}

static bool remove_program(G_GNUC_UNUSED struct request *request, struct node *child)
{
	folder_close(child->entry);
	return true;
}

const struct node_type programs_type = {
	FOLDER_HANDLERS,	  .top = programs_top,	    .lookup = folder_lookup,
	.create = create_program, .remove = remove_program, .rename = folder_rename,
};
