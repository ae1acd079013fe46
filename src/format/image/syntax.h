/* As much of C's syntax as it takes to read a list of parameters. */
#pragma once

#include <glib.h>

/* A copy with spaces for the comments and for what is in quotes. */
char *strip_comments(const char *text);

/* Cuts `text` at the commas outside brackets, up to the ")" that closes it. NULL if none does. */
GPtrArray *split_parameters(const char *text);

/* The offset just after what matched. */
int match_end(const GMatchInfo *match);
