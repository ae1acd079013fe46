/* The requests of libxpu to attach buffers, and to lend memory. */
#include "clients.h"

#include "async/folders.h"
#include "base/units.h"
#include "engine/exports.h"
#include "memory/holdings.h"
#include "memory/names.h"

#include <string.h>
#include <unistd.h>

G_STATIC_ASSERT(CLIENT_MAX_RANK == MAX_RANK);

static const struct client_reply done = { REPLY_DONE };

static bool holds_buffers(const struct node *node, struct error *err)
{
	const struct memory_space *space = node->context->space;
	const struct entry *root = entry_root(node->entry);

	return (node->entry->children &&
		(root == space->buffers || root == space->host || root == space->shared)) ||
	       fail(err, EINVAL, "expected a path in buffers/, host/ or shared/");
}

struct wanted {
	struct entry *entry; /* referenced */
	char *name;
};

struct search {
	const struct entry *top;
	GArray *wanted;
};

static void clear_wanted(void *data)
{
	struct wanted *wanted = data;

	entry_unref(wanted->entry);
	g_free(wanted->name);
}

static void add_wanted(struct entry *entry, void *data)
{
	const struct search *search = data;

	if (entry_lies_below(entry, search->top))
		g_array_append_vals(
			search->wanted,
			&(struct wanted){ entry_ref(entry), entry_path(entry, search->top) }, 1);
}

static WAITS bool find_wanted(const struct node *node, const char *name, GArray *wanted,
			      struct error *err)
{
	struct search search = { node->entry, wanted };
	struct entry *entry = entry_child(node->entry, name);

	if (!*name)
		folder_walk(node->entry, add_wanted, &search);
	else if (entry && entry->kind == ENTRY_BUFFER)
		add_wanted(entry, &search);
	else
		return fail(err, ENOENT, "there is no buffer '%s'", name);
	return true;
}

static WAITS bool send_array(struct client *client, struct holding *holding, const char *name,
			     uint64_t extent, struct error *err)
{
	const struct shape *shape = &holding->array.shape;
	struct client_reply reply = { .kind = REPLY_ARRAY,
				      .memory = holding->memory,
				      .size = array_size(&holding->array),
				      .extent = extent,
				      .array = { holding->array.scalar, shape->rank } };
	g_autoptr(GArray) pieces = holding_export(holding, &reply.offset, err);

	if (!pieces)
		return false;
	if (g_strlcpy(reply.text, name, sizeof(reply.text)) >= sizeof(reply.text))
		return fail(err, ENAMETOOLONG, "its path is too long");
	memcpy(reply.array.shape, shape->sizes, shape->rank * sizeof(*shape->sizes));
	memcpy(reply.device, holding->space->supervisor->device->info.uuid, UUID_SIZE);
	if (!client_reply(client, &reply, -1, err))
		return false;
	for (unsigned i = 0; i < pieces->len; i++) {
		const struct exported_piece *piece =
			&g_array_index(pieces, struct exported_piece, i);

		reply = (struct client_reply){ .kind = REPLY_PIECE, .size = piece->size };
		if (!client_reply(client, &reply, piece->fd, err))
			return false;
	}
	return true;
}

static WAITS bool attach_all(struct client *client, const GArray *list, GPtrArray *holdings,
			     struct error *err)
{
	const struct wanted *wanted = (const struct wanted *)(void *)list->data;
	uint64_t extent = 0, page = sysconf(_SC_PAGESIZE);

	/* Whatever the device must do for one buffer goes on while the next is prepared. */
	for (unsigned i = 0; i < list->len; i++) {
		struct holding *holding = holding_attach(wanted[i].entry->object, client->pid, err);

		if (!holding)
			return fail_within(err, "cannot attach %s", wanted[i].name);
		g_ptr_array_add(holdings, holding);
		extent += round_up(holding_extent(holding), page);
		task_yield_if_due();
		if (!task_is_wanted(err))
			return false;
	}
	for (unsigned i = 0; i < list->len; i++)
		if (!send_array(client, holdings->pdata[i], wanted[i].name, extent, err))
			return fail_within(err, "cannot attach %s", wanted[i].name);
	return client_reply(client, &done, -1, err);
}

WAITS bool serve_attachment(struct client *client, struct node *node, struct error *err)
{
	g_autoptr(GPtrArray) holdings = g_ptr_array_new();
	GArray *wanted = g_array_new(FALSE, FALSE, sizeof(struct wanted));

	g_array_set_clear_func(wanted, clear_wanted);

	bool attached = holds_buffers(node, err) &&
			find_wanted(node, client->request.name, wanted, err) &&
			attach_all(client, wanted, holdings, err);
	g_array_unref(wanted);
	if (attached)
		client_await(client, REQUEST_END);
	for (unsigned i = 0; i < holdings->len; i++) {
		holding_detach(holdings->pdata[i]);
		task_yield_if_due();
	}
	return attached;
}

static bool read_array(const struct client_array *sent, struct array_type *array, struct error *err)
{
	if (sent->scalar >= SCALAR_TYPE_COUNT || sent->rank > MAX_RANK)
		return fail(err, EINVAL, "there is no such type of array");
	*array = (struct array_type){ sent->scalar, SHAPE_SCALAR };
	for (unsigned i = 0; i < sent->rank; i++)
		if (!shape_extend(&array->shape, sent->shape[i], err))
			return false;
	return array->shape.count || fail(err, EINVAL, "an empty array has no memory to lend");
}

WAITS bool serve_loan(struct client *client, struct node *node, struct error *err)
{
	const struct client_request request = client->request;
	struct array_type array;

	if (!holds_buffers(node, err) || !read_array(&request.array, &array, err))
		return false;
	if (strchr(request.name, '/'))
		return fail(err, EINVAL, "a name has no slash");
	if (request.loan.offset % scalar_size(array.scalar))
		return fail(err, EINVAL, "the memory is not aligned for %s",
			    scalar_name(array.scalar));

	struct holding *holding =
		holding_borrow(node->context->space, node->entry, request.name, &array,
			       &request.loan, client->fd, client->pid, err);
	if (!holding)
		return fail_within(err, "cannot lend %s", request.name);
	holding_give_back(holding, client_reply(client, &done, -1, err) &&
					   client_await(client, REQUEST_END));
	return true;
}
