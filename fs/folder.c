/* Directories of names that users make. */
#include "types.h"

#include "async/folders.h"

static struct node *folder_node(const struct node *directory, struct entry *entry)
{
	return node_create(directory->type->type_of(entry), directory->context, entry, 0);
}

struct node *folder_lookup(struct node *directory, const char *name,
			   G_GNUC_UNUSED struct error *err)
{
	struct entry *entry = entry_child(directory->entry, name);

	return entry ? folder_node(directory, entry) : NULL;
}

static void list_entry(struct entry *entry, void *listing)
{
	listing_add(listing, entry->name, node_number(entry, 0),
		    entry->children ? S_IFDIR : S_IFREG);
}

WAITS bool folder_list(struct node *directory, GArray *listing, G_GNUC_UNUSED struct error *err)
{
	folder_each(directory->entry, list_entry, listing);
	return true;
}

struct node *folder_add(struct node *directory, const char *name, struct entry *entry)
{
	AUTO(entry) added = entry;

	entry_link(directory->entry, name, entry);
	return folder_node(directory, entry);
}

static bool can_go(const struct entry *entry, struct error *err)
{
	return !entry || !entry->below || fail_plainly(err, ENOTEMPTY);
}

bool folder_remove(struct request *request, struct node *child)
{
	if (!can_go(child->entry, &request->error))
		return false;
	entry_remove(child->entry);
	return true;
}

bool folder_rename(struct request *request, struct node *child, struct node *directory,
		   const char *name)
{
	struct entry *replaced = entry_child(directory->entry, name);

	if (replaced == child->entry)
		return true;
	if (replaced && !replaced->children != !child->entry->children)
		return fail_plainly(&request->error, replaced->children ? EISDIR : ENOTDIR);
	if (!can_go(replaced, &request->error))
		return false;
	entry_link(directory->entry, name, child->entry);
	return true;
}
