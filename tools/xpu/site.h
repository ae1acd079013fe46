/* Where a call works: a mount, and one of its devices. */
#pragma once

#include "image.h"
#include "private_mount.h"

struct site {
	char *root, *device;
	struct private_mount private;
};

/* `image` may be NULL. The site needs leaving even if this fails. */
bool site_find(struct site *site, const struct invocation *invocation, const struct image *image,
	       struct error *err);
void site_leave(struct site *site);
