/* The contexts that users make, in another's `contexts/`. Its name there keeps each alive. */
#pragma once

#include "context/context.h"

/* It starts with its parent's settings. Returns its identity, or NULL. */
struct entry *subcontext_add(struct context *parent, const char *name, mode_t permissions,
			     struct error *err);

/* Closes it, and takes its name away. */
void subcontext_remove(struct context *context, const char *why);

/* Has it removed when that process ends, in place of any earlier owner; or with 0, never. */
bool subcontext_set_owner(struct context *context, pid_t owner, struct error *err);

/* Has it removed after so many seconds, in place of any owner, unless it gets one before that. */
bool subcontext_set_expiry(struct context *context, unsigned seconds, struct error *err);
