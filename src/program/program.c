#include "program/program.h"

#include "program/build.h"
#include "program/globals.h"

#include <string.h>

#define KERNELS_NAMED 12

struct entry *document_create(mode_t permissions)
{
	return entry_create(ENTRY_DOCUMENT, permissions, g_byte_array_new(),
			    (GDestroyNotify)g_byte_array_unref);
}

static void clear_outcome(struct program *program)
{
	g_clear_pointer(&program->module, module_unref);
	g_clear_pointer(&program->binary, binary_unref);
	g_clear_pointer(&program->failure, g_free);
	g_clear_pointer(&program->log, g_free);
	g_clear_pointer(&program->key, g_free);
	globals_renew(program);
}

static void program_destroy(void *data)
{
	struct program *program = data;

	clear_outcome(program);
	entry_unref(program->globals);
	g_free(program);
}

struct entry *program_create(struct context *context, mode_t permissions)
{
	static const char *const inputs[] = { "image", "options" };
	struct program *program = g_new0(struct program, 1);

	program->context = context;
	program->globals = entry_create(ENTRY_FOLDER, 0755, NULL, NULL);
	program->entry = entry_create(ENTRY_PROGRAM, permissions, program, program_destroy);
	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
		AUTO(entry) document = document_create(0644);

		entry_link(program->entry, inputs[i], document);
	}
	return program->entry;
}

void program_remove(struct entry *entry)
{
	program_edited(entry->object, 0);
	entry_remove(entry);
}

struct program *program_of(const struct entry *entry)
{
	while (entry && entry->kind != ENTRY_PROGRAM)
		entry = entry->parent;
	return entry ? entry->object : NULL;
}

void program_edited(struct program *program, pid_t editor)
{
	program->edits++;
	program->editor = editor;
	if (program->build)
		build_abandon(program->build);
}

static void snapshot_file(struct entry *entry, void *files)
{
	const GByteArray *content = entry->object;

	g_hash_table_insert(files, entry_path(entry, program_of(entry)->entry),
			    g_bytes_new(content->data, content->len));
}

static GHashTable *snapshot(const struct program *program)
{
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_bytes_unref);

	entry_walk(program->entry, snapshot_file, files);
	return files;
}

static void adopt(struct program *program, struct build *build)
{
	struct journal *journal = &program->context->journal;
	const char *name = program->entry->name;

	if (build->outcome == BUILD_KNOWN)
		return;
	clear_outcome(program);
	program->binary = g_steal_pointer(&build->binary);
	program->log = g_strdup(build->log->str);
	globals_renew(program);
	if (program->binary || build->rejected)
		program->key = g_strdup(build->recipe.key);
	if (program->binary) {
		journal_note(journal, program->editor, "built %s%s", name,
			     build->outcome == BUILD_CACHED ? " from the cache" : "");
		return;
	}
	program->failure = g_new(struct error, 1);
	error_set(program->failure, ENOEXEC, "%s did not build: %s (see programs/%s/log)", name,
		  build->error.text, name);
	journal_error(journal, program->editor, program->failure);
}

static void build_once(struct program *program)
{
	const struct entry *image = entry_child(program->entry, "image");
	const struct context *context = program->context;
	uint64_t edits = program->edits;

	if (!image || image->kind != ENTRY_DOCUMENT || !((GByteArray *)image->object)->len) {
		clear_outcome(program);
		program->settled_edits = edits;
		return;
	}

	struct build build = { .recipe = { .device = context->device, .files = snapshot(program) },
			       .cache = context->cache,
			       .known_key = program->key,
			       .seconds = (int64_t)context->settings.build_timeout };
	program->build = &build;
	build_run(&build);
	program->build = NULL;
	if (!build.abandoned) {
		adopt(program, &build);
		program->settled_edits = edits;
	}
	build_finish(&build);
}

static void build_task(void *data)
{
	AUTO(entry) entry = data;
	struct program *program = entry->object;

	build_once(program);
	program->building = false;
	task_wake_all(&program->settled);
}

bool program_settle(struct program *program, struct error *err)
{
	for (uint64_t wanted = program->edits; program->settled_edits < wanted;) {
		if (!program->building)
			task_start(build_task, entry_ref(program->entry));
		program->building = true;
		if (!task_wait_cancellable(&program->settled, err))
			return false;
	}
	return true;
}

bool program_require(struct program *program, struct error *err)
{
	if (!program_settle(program, err))
		return false;
	if (program->entry->removed)
		return fail(err, ENOENT, "the program %s was removed", program->entry->name);
	if (program->failure)
		*err = *program->failure;
	else if (!program->binary)
		error_set(err, ENOEXEC, "%s has no image: write one to programs/%s/image",
			  program->entry->name, program->entry->name);
	return program->binary != NULL;
}

int program_find_kernel(const struct program *program, const char *name, struct error *err)
{
	const GPtrArray *signatures = program->binary->signatures;
	int index = binary_find(program->binary, name);

	if (index >= 0)
		return index;
	error_set(err, ENOENT, "%s has no kernel '%.200s'; it has%s", program->entry->name, name,
		  signatures->len ? "" : " none");
	for (unsigned i = 0; i < MIN(signatures->len, KERNELS_NAMED + 1); i++)
		error_append(err, "%s %s", i ? "," : "",
			     i < KERNELS_NAMED ? ((struct signature *)signatures->pdata[i])->name
					       : "and more");
	return -1;
}

struct module *program_module(struct program *program, struct error *err)
{
	if (!program->module || program->module->engine->end.code) {
		AUTO(engine) engine = context_engine(program->context, err);

		if (!engine)
			return NULL;
		module_unref(program->module);
		program->module = module_obtain(engine, program->binary, program->entry->name);
	}
	return module_ref(program->module);
}
