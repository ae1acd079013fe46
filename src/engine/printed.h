/* What a context's kernels have printed: the recent part, and all of it for those who follow it. */
#pragma once

#include "async/waits.h"

#include <glib.h>
#include <stdbool.h>

/* Gets every byte that is printed while it follows. Its owner takes them from `unread`. */
struct follower {
	GByteArray *unread;
	/* Called from the loop when bytes have come, or when no more ever will. */
	void (*changed)(struct follower *follower);
};

/* Starts zeroed. */
struct printed {
	/* The recent part is kept in pieces, so that neither dropping nor sharing copies it. */
	GQueue full_pieces; /* GBytes */
	GString *last_piece;
	size_t size;
	bool has_dropped;
	GSList *followers;
};

/* Tells the followers, and forgets them. */
void printed_finish(struct printed *printed);

void printed_add(struct printed *printed, const char *data, size_t size);

/* Empties the recent part. Followers keep what they have. */
void printed_clear(struct printed *printed);

/* Gives the empty `text` the recent part, as text_make_plain() would leave it. */
WAITS void printed_show(const struct printed *printed, GString *text);

void printed_follow(struct printed *printed, struct follower *follower);
void printed_unfollow(struct printed *printed, struct follower *follower);

/* Whether a follower is so far behind that nothing more should be added for now. */
bool printed_is_backed_up(const struct printed *printed);
