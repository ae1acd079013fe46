/* `contexts/`. */
#include "types.h"

#include "context/subcontext.h"

static struct node *context_node(struct entry *identity)
{
	return identity ? node_create(&subcontext_type, identity->object, identity, 0) : NULL;
}

static struct node *lookup_context(struct node *directory, const char *name,
				   G_GNUC_UNUSED struct error *err)
{
	return context_node(entry_child(directory->entry, name));
}

static struct node *create_context(struct request *request, const char *name, mode_t mode)
{
	if (S_ISDIR(mode))
		return context_node(subcontext_add(request->node->context, name, mode & ALLPERMS,
						   &request->error));
	error_set(&request->error, EPERM, "a context is a directory: mkdir contexts/%s", name);
	return NULL;
}

static bool remove_context(G_GNUC_UNUSED struct request *request, struct node *child)
{
	subcontext_remove(child->context, "the context was removed");
	return true;
}

static bool rename_context(struct request *request, struct node *child, struct node *directory,
			   const char *name)
{
	return entry_child(directory->entry, name) ? fail_plainly(&request->error, ENOTEMPTY)
						   : folder_rename(request, child, directory, name);
}

static struct entry *contexts_top(struct context *context)
{
	return context->contexts;
}

const struct node_type contexts_type = {
	.mode = S_IFDIR,
	.stored = true,
	.top = contexts_top,
	.lookup = lookup_context,
	.list = folder_list,
	.create = create_context,
	.remove = remove_context,
	.rename = rename_context,
};
