/* The compiler runs in another directory, so the paths in its options must be made absolute. */
#pragma once

#include <glib.h>

/* Rewrites the text of a program's `options` for the working directory. */
void include_paths_resolve(GString *text);
