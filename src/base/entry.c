#include "base/entry.h"

#include <limits.h>
#include <string.h>

/* For each tree. */
#define MAX_NAMES 1000000
#define MAX_DEPTH 100

static uint64_t namings;

struct entry *entry_create(enum entry_kind kind, mode_t permissions, void *object,
			   GDestroyNotify destroy_object)
{
	static uint64_t last_id;
	struct entry *entry = g_rc_box_new0(struct entry);

	entry->kind = kind;
	entry->references = 1;
	entry->id = ++last_id;
	entry->permissions = permissions;
	entry->object = object;
	entry->destroy_object = destroy_object;
	if (kind == ENTRY_FOLDER || kind == ENTRY_PROGRAM)
		entry->children = g_hash_table_new(g_str_hash, g_str_equal);
	entry_touch(entry);
	entry->accessed = entry->modified;
	return entry;
}

struct entry *folder_create(mode_t permissions)
{
	return entry_create(ENTRY_FOLDER, permissions, NULL, NULL);
}

struct entry *entry_ref(struct entry *entry)
{
	entry->references++;
	return entry;
}

struct entry *entry_watch(struct entry *entry)
{
	return g_rc_box_acquire(entry);
}

static void free_name(void *entry)
{
	g_free(((struct entry *)entry)->name);
}

void entry_unwatch(struct entry *entry)
{
	g_rc_box_release_full(entry, free_name);
}

void entry_empty(struct entry *entry)
{
	if (!entry->children)
		return;

	g_autoptr(GList) children = g_hash_table_get_values(entry->children);
	for (GList *link = children; link; link = link->next)
		entry_remove(link->data);
}

void folder_close(struct entry *folder)
{
	entry_empty(folder);
	folder->removed = true;
}

void entry_unref(struct entry *entry)
{
	if (!entry || --entry->references)
		return;
	entry_empty(entry);
	g_clear_pointer(&entry->children, g_hash_table_unref);
	if (entry->destroy_object)
		entry->destroy_object(g_steal_pointer(&entry->object));
	entry_unwatch(entry);
}

/* The folder's reference passes to the caller. */
static void detach(struct entry *entry)
{
	g_hash_table_remove(entry->parent->children, entry->name);
	entry_touch(entry->parent);
	for (struct entry *above = entry->parent; above; above = above->parent)
		above->below -= entry->below + 1;
	entry->parent = NULL;
}

void entry_link(struct entry *folder, const char *name, struct entry *entry)
{
	struct entry *replaced = entry_child(folder, name);

	if (replaced == entry)
		return;
	if (entry->parent)
		detach(entry);
	else
		entry_ref(entry);
	g_free(entry->name);
	entry->name = g_strdup(name);
	if (replaced)
		entry_remove(replaced);
	entry->parent = folder;
	entry->removed = false;
	entry->named_at = ++namings;
	g_hash_table_insert(folder->children, entry->name, entry);
	entry_touch(folder);
	for (struct entry *above = folder; above; above = above->parent)
		above->below += entry->below + 1;
}

static unsigned height(const struct entry *entry)
{
	g_autoptr(GList) children = entry->below ? g_hash_table_get_values(entry->children) : NULL;
	unsigned most = 0;

	for (GList *link = children; link; link = link->next) {
		unsigned own = height(link->data);

		most = MAX(most, own);
	}
	return most + 1;
}

bool entry_has_room(struct entry *folder, const struct entry *moved, struct error *err)
{
	unsigned depth = moved ? height(moved) : 1;

	for (; folder->parent; folder = folder->parent)
		depth++;
	if (depth > MAX_DEPTH)
		return fail(err, E2BIG, "directories may be at most %d deep", MAX_DEPTH);
	return moved || folder->below < MAX_NAMES ||
	       fail(err, E2BIG, "a directory may hold at most %d names, with those below it",
		    MAX_NAMES);
}

void entry_remove(struct entry *entry)
{
	if (!entry->parent)
		return;
	entry_empty(entry);
	entry->removed = true;
	detach(entry);
	entry_unref(entry);
}

struct entry *entry_child(const struct entry *folder, const char *name)
{
	return folder->children ? g_hash_table_lookup(folder->children, name) : NULL;
}

struct entry *entry_find(struct entry *folder, const char *path, size_t length)
{
	const char *end = path + length;

	while (folder && path < end) {
		const char *slash = memchr(path, '/', end - path);
		size_t size = (slash ? slash : end) - path;
		char name[NAME_MAX + 1];

		if (size > NAME_MAX)
			return NULL;
		memcpy(name, path, size);
		name[size] = '\0';
		if (!strcmp(name, ".."))
			folder = folder->parent;
		else if (size && strcmp(name, ".") != 0)
			folder = entry_child(folder, name);
		path += size + 1;
	}
	return folder;
}

uint64_t entry_clock(void)
{
	return namings;
}

bool entry_has_stayed(const struct entry *entry, uint64_t since)
{
	for (; entry; entry = entry->parent)
		if (entry->removed || entry->named_at > since)
			return false;
	return true;
}

struct entry *entry_root(struct entry *entry)
{
	while (entry->parent)
		entry = entry->parent;
	return entry;
}

char *entry_path(const struct entry *entry, const struct entry *top)
{
	GString *path = g_string_new(entry->name);

	for (entry = entry->parent; entry && entry != top; entry = entry->parent) {
		g_string_prepend_c(path, '/');
		g_string_prepend(path, entry->name);
	}
	return g_string_free(path, FALSE);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(struct entry *const *)a)->name, (*(struct entry *const *)b)->name);
}

GPtrArray *entry_list(const struct entry *folder)
{
	GPtrArray *list = g_ptr_array_sized_new(g_hash_table_size(folder->children));
	GHashTableIter iterator;
	void *child;

	g_hash_table_iter_init(&iterator, folder->children);
	while (g_hash_table_iter_next(&iterator, NULL, &child))
		g_ptr_array_add(list, child);
	g_ptr_array_sort(list, compare_names);
	return list;
}

void entry_walk(const struct entry *folder, void (*visit)(struct entry *entry, void *data),
		void *data)
{
	g_autoptr(GPtrArray) list = entry_list(folder);

	for (unsigned i = 0; i < list->len; i++) {
		struct entry *entry = list->pdata[i];

		if (entry->children)
			entry_walk(entry, visit, data);
		else
			visit(entry, data);
	}
}

void entry_touch(struct entry *entry)
{
	clock_gettime(CLOCK_REALTIME, &entry->modified);
	entry->changed = entry->modified;
}
