#include "engine/printed.h"

#include "async/task.h"
#include "base/units.h"
#include "base/words.h"

#define MOST_KEPT (16 * MIB)
#define MOST_UNREAD MIB
#define PIECE_SIZE (64 * KIB)

struct showing {
	GPtrArray *pieces;
	GString *text;
};

static void tell_followers(const struct printed *printed, const char *data, size_t size)
{
	for (GSList *link = printed->followers; link; link = link->next) {
		struct follower *follower = link->data;

		g_byte_array_append(follower->unread, (const guint8 *)data, size);
		follower->changed(follower);
	}
}

void printed_finish(struct printed *printed)
{
	tell_followers(printed, "", 0);
	g_clear_slist(&printed->followers, NULL);
	printed_clear(printed);
}

static void drop_older_half(struct printed *printed)
{
	while (printed->size > MOST_KEPT / 2) {
		g_autoptr(GBytes) piece = g_queue_pop_head(&printed->full_pieces);

		printed->size -= g_bytes_get_size(piece);
	}
	printed->has_dropped = true;
}

void printed_add(struct printed *printed, const char *data, size_t size)
{
	if (!size)
		return;
	tell_followers(printed, data, size);
	if (!printed->last_piece)
		printed->last_piece = g_string_new(NULL);

	GString *last = g_string_append_len(printed->last_piece, data, (gssize)size);
	printed->size += size;
	if (last->len >= PIECE_SIZE) {
		g_queue_push_tail(&printed->full_pieces, g_bytes_new(last->str, last->len));
		g_string_truncate(last, 0);
	}
	if (printed->size > MOST_KEPT)
		drop_older_half(printed);
}

void printed_clear(struct printed *printed)
{
	g_queue_clear_full(&printed->full_pieces, (GDestroyNotify)g_bytes_unref);
	if (printed->last_piece)
		g_string_free(printed->last_piece, TRUE);
	*printed = (struct printed){ .followers = printed->followers };
}

/* Off-thread, unless there is little to do. */
static void join_pieces(void *data)
{
	struct showing *showing = data;

	for (unsigned i = 0; i < showing->pieces->len; i++) {
		GBytes *piece = showing->pieces->pdata[i];

		g_string_append_len(showing->text, g_bytes_get_data(piece, NULL),
				    (gssize)g_bytes_get_size(piece));
	}
	text_make_plain(showing->text);
}

WAITS void printed_show(const struct printed *printed, GString *text)
{
	g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	struct showing showing = { pieces, text };
	const GString *last = printed->last_piece;

	if (printed->has_dropped)
		g_string_append(text, "[earlier output was dropped]\n");
	for (GList *link = printed->full_pieces.head; link; link = link->next)
		g_ptr_array_add(pieces, g_bytes_ref(link->data));
	if (last && last->len)
		g_ptr_array_add(pieces, g_bytes_new(last->str, last->len));
	task_offload_sized(join_pieces, &showing, printed->size);
}

void printed_follow(struct printed *printed, struct follower *follower)
{
	printed->followers = g_slist_prepend(printed->followers, follower);
}

void printed_unfollow(struct printed *printed, struct follower *follower)
{
	printed->followers = g_slist_remove(printed->followers, follower);
}

bool printed_is_backed_up(const struct printed *printed)
{
	for (GSList *link = printed->followers; link; link = link->next)
		if (((struct follower *)link->data)->unread->len >= MOST_UNREAD)
			return true;
	return false;
}
