#include "async/folders.h"

#include "async/background.h"
#include "async/stalls.h"
#include "async/task.h"

#include <string.h>

struct names {
	GPtrArray *list;
	GStringChunk *texts;
};

struct walk {
	entry_visitor *visit;
	void *data;
};

/* Folders that were closed and are not empty yet, each referenced. */
static GQueue closing;

static void names_destroy(void *data)
{
	struct names *names = data;

	g_ptr_array_unref(names->list);
	g_string_chunk_free(names->texts);
	g_free(names);
}

static void add_name(void *name, G_GNUC_UNUSED void *entry, void *data)
{
	struct names *names = data;

	g_ptr_array_add(names->list, g_string_chunk_insert(names->texts, name));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_names(void *list)
{
	g_ptr_array_sort(list, compare_names);
}

WAITS void folder_each(struct entry *folder, entry_visitor *visit, void *data)
{
	AUTO(entry) held = entry_ref(folder);
	struct names *names = g_new(struct names, 1);
	bool is_large = folder->children->len > 1;

	*names = (struct names){ g_ptr_array_sized_new(folder->below), g_string_chunk_new(4096) };
	for (unsigned i = 0; i < folder->children->len; i++) {
		g_hash_table_foreach(folder->children->pdata[i], add_name, names);
		if (is_large)
			task_yield_if_due();
	}
	if (is_large)
		task_offload(sort_names, names->list);
	else
		sort_names(names->list);
	for (unsigned i = 0; i < names->list->len; i++) {
		struct entry *entry = entry_child(folder, names->list->pdata[i]);

		if (entry)
			visit(entry, data);
		if (is_large)
			task_yield_if_due();
	}
	if (is_large)
		background_free(names_destroy, names);
	else
		names_destroy(names);
}

static WAITS void walk_entry(struct entry *entry, void *data)
{
	const struct walk *walk = data;

	if (entry->children)
		folder_each(entry, walk_entry, data);
	else
		walk->visit(entry, walk->data);
	task_yield_if_due();
}

WAITS void folder_walk(struct entry *folder, entry_visitor *visit, void *data)
{
	folder_each(folder, walk_entry, &(struct walk){ visit, data });
}

static WAITS void empty_closing(G_GNUC_UNUSED void *unused)
{
	while (closing.length) {
		if (entry_empty_until(g_queue_peek_head(&closing), slice_is_spent))
			entry_unref(g_queue_pop_head(&closing));
		task_yield_if_due();
	}
}

void folder_close(struct entry *folder)
{
	AUTO(entry) held = entry_ref(folder);

	entry_unlink(folder);
	if (entry_empty_until(folder, slice_is_spent))
		return;
	if (!closing.length)
		task_start(empty_closing, NULL);
	g_queue_push_tail(&closing, g_steal_pointer(&held));
}

void folders_release_after(void *object, GDestroyNotify release)
{
	if (closing.length)
		g_queue_push_tail(&closing, entry_create(ENTRY_FOLDER, 0, object, release));
	else
		release(object);
}
