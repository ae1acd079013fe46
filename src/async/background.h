/* Frees what is large on another thread, with nobody waiting. */
#pragma once

#include <glib.h>

/* `destroy` must not touch the server's state. */
void background_free(GDestroyNotify destroy, void *data);

/* The same, but data of few bytes is freed at once. Does nothing with NULL. */
void background_free_sized(GDestroyNotify destroy, void *data, size_t size);
void background_free_bytes(GBytes *bytes);

/* Blocks until all is freed. */
void background_finish(void);
