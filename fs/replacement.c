#include "replacement.h"

#include "descriptors.h"

struct replacement {
	struct file *file;
	struct entry *previous; /* referenced */
	struct view_writer *writer;
	uint64_t version; /* of the emptied buffer */
};

static GHashTable *replacements; /* the latest for each buffer, by its entry */

static void replacement_destroy(void *replacement)
{
	entry_unref(((struct replacement *)replacement)->previous);
	g_free(replacement);
}

static struct replacement *replacement_of(const struct entry *entry)
{
	return replacements ? g_hash_table_lookup(replacements, entry) : NULL;
}

static uint64_t version_of(const struct file *file)
{
	return ((const struct buffer *)file->entry->object)->version;
}

void replacement_begin(struct file *file, struct entry *previous, struct view_writer *writer)
{
	if (!previous)
		return;
	if (!replacements)
		replacements = g_hash_table_new_full(NULL, NULL, NULL, replacement_destroy);

	struct replacement replacement = { file, entry_ref(previous), writer, version_of(file) };
	g_hash_table_insert(replacements, file->entry,
			    g_memdup2(&replacement, sizeof(replacement)));
}

void replacement_end(const struct file *file)
{
	const struct replacement *replacement = replacement_of(file->entry);

	if (replacement && replacement->file == file)
		g_hash_table_remove(replacements, file->entry);
}

WAITS struct buffer *replacement_source(struct request *request)
{
	struct file *file = request->file;
	const struct replacement *replacement = file->source ? NULL : replacement_of(file->entry);

	if (replacement && replacement->version == version_of(file) &&
	    replacement->file->node->ino != file->node->ino) {
		AUTO(entry) previous = entry_ref(replacement->previous);

		if (descriptors_include(request->pid, replacement->file) && !file->source)
			file->source = g_steal_pointer(&previous);
	}
	if (!file->source)
		file->source = entry_ref(file->entry);
	return file->source->object;
}

WAITS void replacement_fail(struct request *request)
{
	const struct replacement *replacement = replacement_of(request->entry);

	if (!replacement || !replacement->writer || replacement->previous != request->file->source)
		return;

	AUTO(file) held = file_ref(replacement->file);
	view_writer_undo(replacement->writer);
}
