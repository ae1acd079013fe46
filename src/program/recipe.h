/* All that builds depend on, taken from a program's files at one moment. Off-thread. */
#pragma once

#include "format/image/description.h"
#include "format/options.h"
#include "model/device.h"
#include "program/includes.h"

struct recipe {
	const struct device *device;
	GHashTable *files; /* from path to GBytes; has "image" */

	/* Set by recipe_prepare(). */
	struct description *image;
	GPtrArray *libraries;  /* a description of each file in link/ */
	GHashTable *exporters; /* from a symbol to a unit for this device, in any of them */
	struct options options;
	GHashTable *constants; /* see constants_parse() */
	struct includes includes;
	char *headers; /* their checksum; NULL if some cannot be known */
	char *key;     /* stands for all of it; likewise */
};

bool recipe_prepare(struct recipe *recipe, struct error *err);
void recipe_finish(struct recipe *recipe);

/* Whether no header outside the program has changed since it was prepared. */
bool recipe_still_holds(const struct recipe *recipe);

/* The unit, and those to link it with. What none of them exports is added to `unresolved`. */
GPtrArray *recipe_gather(const struct recipe *recipe, const struct unit *unit, GString *unresolved);

/* A BUILD_REQUEST for these units, and its key in the cache or NULL. */
GBytes *recipe_request(const struct recipe *recipe, const GPtrArray *units);
char *recipe_cache_key(const struct recipe *recipe, GBytes *request, const struct unit *unit);

/* Writes the program's headers into a new directory, for the compiler to work in. */
char *recipe_lay_out(const struct recipe *recipe, struct error *err);
void recipe_clear_away(const char *directory);
