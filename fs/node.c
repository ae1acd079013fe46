#include "node.h"

#include "async/background.h"
#include "base/units.h"

#include <string.h>
#include <unistd.h>

#define ROOT_ID 1

static struct {
	struct node *root;
	GHashTable *held;   /* every node that the kernel has, with a reference */
	GHashTable *cached; /* the cacheable ones, by their `ino` */
	uid_t uid;
	gid_t gid;
} nodes;

struct node *node_create(const struct node_type *type, struct context *context, struct entry *entry,
			 uint32_t slot)
{
	struct node *node = g_rc_box_new0(struct node);

	node->type = type;
	node->context = context ? context_ref(context) : NULL;
	node->entry = entry_watch(entry);
	node->ino = node_number(entry, slot);
	return node;
}

struct node *node_ref(struct node *node)
{
	return g_rc_box_acquire(node);
}

static void node_finish(void *data)
{
	struct node *node = data;

	entry_unwatch(node->entry);
	context_unref(node->context);
	g_free(node->name);
	g_free(node->kernel);
}

void node_unref(struct node *node)
{
	if (node)
		g_rc_box_release_full(node, node_finish);
}

static const struct fixed_file *find_fixed(const struct node *directory, const char *name)
{
	for (const struct fixed_file *row = directory->type->fixed; row && row->name; row++)
		if (!strcmp(row->name, name))
			return row;
	return NULL;
}

bool node_has_fixed(const struct node *directory, const char *name)
{
	return find_fixed(directory, name) != NULL;
}

static struct node *fixed_node(const struct node *directory, const struct fixed_file *row)
{
	if (row->type->top)
		return node_create(row->type, directory->context,
				   row->type->top(directory->context), 0);

	struct node *node = node_create(row->type, directory->context, directory->entry,
					row - directory->type->fixed + 1);
	node->name = g_strdup(row->name);
	return node;
}

WAITS struct node *node_lookup(struct node *directory, const char *name, struct error *err)
{
	const struct fixed_file *row = find_fixed(directory, name);

	if (row)
		return fixed_node(directory, row);
	(void)fail_plainly(err, strlen(name) > NAME_MAX ? ENAMETOOLONG : ENOENT);
	return directory->type->lookup ? directory->type->lookup(directory, name, err) : NULL;
}

static void clear_listed(void *listed)
{
	g_free(((struct listed *)listed)->name);
}

void listing_add(GArray *listing, const char *name, uint64_t ino, mode_t mode)
{
	struct listed listed = { g_strdup(name), ino, mode };

	g_array_append_val(listing, listed);
}

void listing_destroy(GArray *listing)
{
	if (listing)
		background_free_sized((GDestroyNotify)g_array_unref, listing,
				      listing->len * sizeof(struct listed));
}

WAITS GArray *node_list(struct node *directory, struct error *err)
{
	g_autoptr(GArray) listing = g_array_new(FALSE, FALSE, sizeof(struct listed));
	const struct entry *parent = directory->entry->parent;

	g_array_set_clear_func(listing, clear_listed);
	listing_add(listing, ".", directory->ino, S_IFDIR);
	listing_add(listing, "..", parent ? parent->id : ROOT_ID, S_IFDIR);
	for (const struct fixed_file *row = directory->type->fixed; row && row->name; row++) {
		AUTO(node) node = fixed_node(directory, row);

		listing_add(listing, row->name, node->ino, row->type->mode);
	}
	if (directory->type->list && !directory->type->list(directory, listing, err))
		return NULL;
	return g_steal_pointer(&listing);
}

void node_stat(const struct node *node, struct stat *status)
{
	const struct entry *entry = node->entry;
	mode_t mode = node->type->mode;

	*status = (struct stat){
		.st_ino = node->ino,
		.st_mode = node->type->stored ? (mode & S_IFMT) | entry->permissions : mode,
		.st_nlink = !entry->removed,
		.st_uid = nodes.uid,
		.st_gid = nodes.gid,
		.st_blksize = MIB, /* so that buffered writers batch */
		.st_atim = entry->accessed,
		.st_mtim = entry->modified,
		.st_ctim = entry->changed,
	};
	if (node->type->stat && entry->references)
		node->type->stat(node, status);
	status->st_blocks = (blkcnt_t)divide_up(status->st_size, 512);
}

uint64_t node_size(const struct node *node)
{
	struct stat status;

	node_stat(node, &status);
	return status.st_size;
}

void nodes_init(struct node *root)
{
	nodes.root = node_ref(root);
	nodes.held = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)node_unref, NULL);
	nodes.cached = g_hash_table_new(g_int64_hash, g_int64_equal);
	nodes.uid = getuid();
	nodes.gid = getgid();
}

void nodes_finish(void)
{
	g_hash_table_unref(nodes.cached);
	g_hash_table_unref(nodes.held);
	node_unref(nodes.root);
}

struct node *node_from_id(uint64_t id)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return id == ROOT_ID ? nodes.root : (struct node *)(uintptr_t)id;
}

bool node_is_cacheable(const struct node *node)
{
	return !node->type->write && !(S_ISREG(node->type->mode) && node->type->fleeting);
}

uint64_t node_hand_out(struct node *node)
{
	struct node *earlier =
		node_is_cacheable(node) ? g_hash_table_lookup(nodes.cached, &node->ino) : NULL;

	if (earlier)
		node = earlier;
	else if (node_is_cacheable(node))
		g_hash_table_insert(nodes.cached, &node->ino, node);
	if (!node->lookups++)
		g_hash_table_add(nodes.held, node_ref(node));
	return (uintptr_t)node;
}

void node_forget(struct node *node, uint64_t lookups)
{
	if (node == nodes.root || (node->lookups -= lookups))
		return;
	if (g_hash_table_lookup(nodes.cached, &node->ino) == node)
		node_retire(node);
	g_hash_table_remove(nodes.held, node);
}

void node_retire(const struct node *node)
{
	g_hash_table_remove(nodes.cached, &node->ino);
}
