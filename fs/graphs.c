/* `graphs/` and its files. */
#include "commands.h"

#include "command/graph.h"
#include "types.h"

static struct node_list *nodes_of(const struct entry *entry)
{
	return ((struct graph *)entry->object)->nodes;
}

static WAITS bool show_graph(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	node_list_append_text(text, nodes_of(node->entry));
	return true;
}

static void stat_graph(const struct node *node, struct stat *status)
{
	status->st_size = (off_t)nodes_of(node->entry)->size;
}

static bool truncate_graph(struct request *request, uint64_t size)
{
	const struct command_file *state = request->file ? request->file->state : NULL;

	if (size)
		return size == nodes_of(request->entry)->size ||
		       fail(&request->error, EINVAL, "a graph can only be emptied, not cut");

	struct graph_writer *writer = state ? script_graph_writer(state->script)
					    : graph_writer_create(request->entry, false);
	graph_writer_clear(writer);
	if (!state)
		graph_writer_destroy(writer);
	return true;
}

static bool open_graph(struct request *request)
{
	return open_commands(request) &&
	       (!(request->file->flags & O_TRUNC) || truncate_graph(request, 0));
}

static const struct node_type graph_type = {
	COMMAND_HANDLERS, .stored = true,     .open = open_graph, .read = read_commands,
	.verbatim = true, .show = show_graph, .stat = stat_graph, .truncate = truncate_graph,
};

static const struct node_type *type_of(G_GNUC_UNUSED const struct entry *entry)
{
	return &graph_type;
}

static struct node *create_graph(struct request *request, const char *name, mode_t mode)
{
	return S_ISDIR(mode) ? NULL
			     : folder_add(request->node, name, graph_create(mode & ALLPERMS));
}

static struct entry *graphs_top(struct context *context)
{
	return context->graphs;
}

const struct node_type graphs_type = {
	FOLDER_HANDLERS,	.top = graphs_top,	 .lookup = folder_lookup,
	.create = create_graph, .remove = folder_remove, .rename = folder_rename,
};
