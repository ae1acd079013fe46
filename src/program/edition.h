/*
 * A program as its files were at one moment: its parts, one for each image that is for the device,
 * and its kernels and globals by name. A part is built when something in it is first needed.
 */
#pragma once

#include "async/waits.h"
#include "engine/supervisor.h"
#include "program/cache.h"
#include "program/module.h"
#include "program/recipe.h"

struct part {
	struct edition *edition;
	const struct unit *unit;
	struct build *build; /* the one under way */
	bool building;
	struct waiters built;

	/* The outcome, once there is one. */
	struct binary *binary;
	struct error *failure;

	struct module *module; /* in the latest engine that needed it */
};

/* A kernel or a global. */
struct member {
	char *name;
	const char *symbol;
	const void
		*described; /* a struct signature or a struct global, as known before any build */
	unsigned number;
	GPtrArray *parts; /* that have it, best first */

	/* Once it is resolved: the first part that built, and its place in that binary. */
	struct part *part;
	unsigned index;
};

struct members {
	GPtrArray *list;
	GHashTable *by_name; /* and by symbol */
};

struct edition {
	struct supervisor *supervisor; /* referenced */
	const struct build_cache *cache;
	char *name;
	uint64_t serial;
	pid_t editor;
	struct recipe *recipe;
	GPtrArray *parts; /* best first */
	struct members kernels, globals;
	GString *log;
	bool lazy;	 /* nothing was built beforehand */
	bool repeatable; /* the same files would give the same outcome */
	bool is_prepared, abandoned;
};

/* Its recipe has no files yet. */
struct edition *edition_create(struct supervisor *supervisor, const struct build_cache *cache,
			       const char *name, pid_t editor);
struct edition *edition_ref(struct edition *edition);
void edition_unref(struct edition *edition);
DEFINE_AUTO(edition, edition_unref)

/* Waits while the files are read. */
WAITS bool edition_prepare(struct edition *edition, struct error *err);

/* Waits while a program of one small image is built. One of many, or a large one, is left lazy. */
WAITS bool edition_open(struct edition *edition, struct error *err);

/* Ends its builds. */
void edition_abandon(struct edition *edition);

/* Waits, cancellably, until one of the member's parts has built. */
WAITS bool member_resolve(struct member *member, struct error *err);

/* Of a part that has built: returns a reference to its module in a live engine. */
WAITS struct module *part_module(struct part *part, struct error *err);

/* Appends the binaries of all kernels, which builds them. */
WAITS bool edition_append_binary(GString *bytes, struct edition *edition, struct error *err);

/* Has `append` tell of the image, if that could be read. */
WAITS void edition_append_description(GString *text, struct edition *edition,
				      void (*append)(GString *text,
						     const struct description *description));

/* members.c, off-thread: lists what the parts have, as far as that is known. */
void members_collect(struct edition *edition);
void members_finish(struct members *members);
