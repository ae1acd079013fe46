/* A device's directory, and its files that only tell something. */
#include "types.h"

#include "memory/names.h"

static bool show_info(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	device_append_info(text, node->context->device);
	return true;
}

static bool show_status(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	context_append_status(text, node->context);
	return true;
}

static bool show_error(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	g_string_append(text, node->context->journal.last_error->str);
	return true;
}

static bool show_log(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	journal_append_log(text, &node->context->journal);
	return true;
}

static bool show_settings(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	settings_append(text, &node->context->settings);
	return true;
}

static bool show_memory(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	context_append_memory(text, node->context);
	return true;
}

static bool show_output(struct node *node, GString *text, G_GNUC_UNUSED struct error *err)
{
	context_append_output(text, node->context);
	return true;
}

static bool clear_output(struct request *request, uint64_t size)
{
	if (size)
		return fail_plainly(&request->error, EINVAL);
	context_clear_output(request->node->context);
	return true;
}

/* So that `echo > output` clears it without complaint. */
static bool discard(struct request *request, G_GNUC_UNUSED uint64_t offset,
		    G_GNUC_UNUSED const char *data, size_t size)
{
	request_reply_written(request, size);
	return true;
}

static const struct node_type output_type = {
	.mode = S_IFREG | 0644,
	.show = show_output,
	.truncate = clear_output,
	.write = discard,
};

const struct node_type device_type = {
	.mode = S_IFDIR | 0755,
	.fixed =
		(const struct fixed_file[]){
			{ "info", GENERATED(show_info) },
			{ "status", GENERATED(show_status) },
			{ "ctl", &control_type },
			{ "error", GENERATED(show_error) },
			{ "log", GENERATED(show_log) },
			{ "output", &output_type },
			{ "settings", GENERATED(show_settings) },
			{ "memory", GENERATED(show_memory) },
			{ "programs", &programs_type },
			{ "buffers", &buffers_type },
			{ "host", &host_type },
			{ "shared", &shared_type },
			{ "map", &map_type },
			{ "queues", &queues_type },
			{ "graphs", &graphs_type },
			{ 0 },
		},
};
