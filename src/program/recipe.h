/* All that a build depends on, taken from a program's files at one moment. Off-thread. */
#pragma once

#include "program/image.h"
#include "program/includes.h"
#include "program/options.h"

struct recipe {
	const struct device *device;
	GHashTable *files; /* from path to GBytes; has "image" */

	/* Set by recipe_prepare(). */
	struct image image;
	struct options options;
	struct includes includes;
	char *key; /* in the cache; NULL if some input cannot be known */
};

bool recipe_prepare(struct recipe *recipe, struct error *err);

/* Whether no header outside the program has changed since it was prepared. */
bool recipe_still_holds(const struct recipe *recipe);

/* Writes the program's headers into a new directory, for the compiler to work in. */
char *recipe_lay_out(const struct recipe *recipe, struct error *err);
void recipe_clear_away(const char *directory);

/* A BUILD_REQUEST. */
GBytes *recipe_request(const struct recipe *recipe);

void recipe_finish(struct recipe *recipe);
