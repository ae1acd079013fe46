#include "command/graph.h"

#include "base/units.h"
#include "command/plan.h"

#include <inttypes.h>

#define MAX_GRAPH (256 * MIB)

struct graph_writer {
	struct entry *entry;
	uint64_t number;
	bool has_made_it;
	struct node_list *cleared; /* what it has emptied the graph of, or NULL */
};

static void graph_destroy(void *data)
{
	struct graph *graph = data;

	plan_unref(graph->plan);
	node_list_unref(graph->nodes);
	g_free(graph);
}

struct entry *graph_create(mode_t permissions)
{
	struct graph *graph = g_new0(struct graph, 1);

	graph->nodes = node_list_create();
	return entry_create(ENTRY_GRAPH, permissions, graph, graph_destroy);
}

static void note_change(struct entry *entry)
{
	struct graph *graph = entry->object;

	g_clear_pointer(&graph->plan, plan_unref);
	graph->version++;
	entry_touch(entry);
}

struct graph_writer *graph_writer_create(struct entry *entry, bool has_made_it)
{
	static uint64_t last_number;
	struct graph_writer writer = { entry_ref(entry), ++last_number, has_made_it };

	return g_memdup2(&writer, sizeof(writer));
}

void graph_writer_destroy(struct graph_writer *writer)
{
	if (!writer)
		return;
	node_list_unref(writer->cleared);
	entry_unref(writer->entry);
	g_free(writer);
}

/* The graph as it would be if this writer had done nothing. */
static struct node_list *nodes_without(const struct graph_writer *writer)
{
	const struct graph *graph = writer->entry->object;
	struct node_list *nodes = node_list_create();

	if (graph->last_cleared == writer->number)
		node_list_extend(nodes, writer->cleared, writer->number);
	node_list_extend(nodes, graph->nodes, writer->number);
	return nodes;
}

void graph_writer_clear(struct graph_writer *writer)
{
	struct graph *graph = writer->entry->object;
	struct node_list *cleared = nodes_without(writer);

	node_list_unref(writer->cleared);
	writer->cleared = cleared;
	node_list_unref(graph->nodes);
	graph->nodes = node_list_create();
	graph->last_cleared = writer->number;
	note_change(writer->entry);
}

bool graph_writer_append(struct graph_writer *writer, const char *line, struct error *err)
{
	struct graph *graph = writer->entry->object;

	if (graph->nodes->size > MAX_GRAPH)
		return fail(err, EFBIG, "a graph may have at most %" PRIu64 " bytes", MAX_GRAPH);
	if (!node_list_append(&graph->nodes, writer->number, line, err))
		return false;
	note_change(writer->entry);
	return true;
}

void graph_writer_undo(struct graph_writer *writer)
{
	struct graph *graph = writer->entry->object;
	struct node_list *nodes = nodes_without(writer);
	bool cleared_by_other = graph->last_cleared && graph->last_cleared != writer->number;

	node_list_unref(graph->nodes);
	graph->nodes = nodes;
	if (!cleared_by_other)
		graph->last_cleared = 0;
	note_change(writer->entry);
	if (writer->has_made_it && !cleared_by_other && !nodes->size)
		entry_remove(writer->entry);
}
