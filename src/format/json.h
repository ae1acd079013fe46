/* What every reader and writer of JSON shares. The workers do not link with it. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns a string in which control characters and bytes that are not UTF-8 read as \xNN. */
json_t *json_from_text(const char *raw);

/* Appends any value on one line, and takes over the reference to it. */
void text_append_json(GString *text, json_t *value);
