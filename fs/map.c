/* `map/`: for each file of `host/`, a link to the memory behind it. */
#include "types.h"

#include "async/folders.h"
#include "memory/host_buffer.h"

static WAITS bool show_link(struct node *node, GString *text, struct error *err)
{
	return buffer_is_whole(node->entry->object, err) &&
	       host_buffer_expose(node->entry->object, text, err);
}

/*
 * Linux before 6.14 may cut a link that it caches to the link's size. The target is not known until
 * it is read, so the size is one that every target fits in, as in /proc.
 */
static void stat_link(G_GNUC_UNUSED const struct node *node, struct stat *status)
{
	status->st_size = sizeof("/proc/2147483647/fd/2147483647");
}

static const struct node_type link_type = { S_IFLNK | 0777, .fleeting = true, .show = show_link,
					    .stat = stat_link };

/* The nodes share their entries with those of `host/`. */
static struct node *mirror(struct context *context, struct entry *entry)
{
	return node_create(entry->children ? &map_type : &link_type, context, entry, MAP_SLOT);
}

static struct entry *mirrored(const struct node *directory)
{
	return directory->entry == directory->context->identity ? directory->context->space->host
								: directory->entry;
}

static struct node *lookup_link(struct node *directory, const char *name,
				G_GNUC_UNUSED struct error *err)
{
	struct entry *entry = entry_child(mirrored(directory), name);

	return entry ? mirror(directory->context, entry) : NULL;
}

static void list_link(struct entry *entry, void *listing)
{
	listing_add(listing, entry->name, node_number(entry, MAP_SLOT),
		    entry->children ? S_IFDIR : S_IFLNK);
}

static WAITS bool list_links(struct node *directory, GArray *listing,
			     G_GNUC_UNUSED struct error *err)
{
	folder_each(mirrored(directory), list_link, listing);
	return true;
}

const struct node_type map_type = { S_IFDIR | 0755, .fleeting = true, .lookup = lookup_link,
				    .list = list_links };
