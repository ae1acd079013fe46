/* The file `options`. */
#pragma once

#include "base/error.h"

/* Arrays of words that end in NULL. */
struct options {
	GPtrArray *compile, *link;
};

/* `content` may be NULL. The options need finishing even if this fails. */
bool options_parse(struct options *options, GBytes *content, struct error *err);
void options_finish(struct options *options);
