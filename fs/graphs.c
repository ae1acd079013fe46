/* `graphs/` and its files. */
#include "commands.h"

#include "command/graph.h"
#include "types.h"

#include <string.h>

static GString *text_of(const struct entry *entry)
{
	return ((struct graph *)entry->object)->text;
}

static bool show_graph(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	g_string_append(text, text_of(node->entry)->str);
	return true;
}

static void stat_graph(const struct node *node, struct stat *status)
{
	status->st_size = (off_t)text_of(node->entry)->len;
}

static bool truncate_graph(struct request *request, uint64_t size)
{
	if (size && size != text_of(request->entry)->len)
		return fail(&request->error, EINVAL, "a graph can only be emptied, not cut");
	graph_rewrite(request->entry, size, "", 0);
	return true;
}

/* Half a graph must never be replayed. */
static void restore_graph(struct file *file)
{
	const struct command_file *state = file->state;

	if (state->previous)
		graph_rewrite(file->entry, 0, state->previous, strlen(state->previous));
	else
		entry_remove(file->entry);
}

static bool open_graph(struct request *request)
{
	struct file *file = request->file;

	open_commands(request);

	struct command_file *state = file->state;
	state->undo = restore_graph;
	if ((file->flags & O_ACCMODE) != O_RDONLY && !request->node->created)
		state->previous = g_strdup(text_of(request->entry)->str);
	return !(file->flags & O_TRUNC) || truncate_graph(request, 0);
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
