/*
 * Finds every header that a source may include, without running a preprocessor: it ignores
 * conditions and follows each name in every directory, so it errs towards too many. Off-thread.
 */
#pragma once

#include "base/error.h"

/*
 * Where a compiler finds the program's files, in a directory that holds nothing else. It is so deep
 * that a name like "../x.h" is known to lead nowhere, and not to another user's file.
 */
#define PROGRAM_PLACE "/1/2/3/4/5/6/7/program"

struct includes {
	GPtrArray *own;	    /* the names of the program's files among them */
	GPtrArray *texts;   /* the GBytes of all of them */
	bool complete;	    /* false if a macro or an option hides what is included */
	GPtrArray *outside; /* the paths of those that are not the program's */
};

/*
 * `sources` are GBytes, and `files` maps the paths of the program's files to their GBytes. Every
 * header found goes into `checksum`. The includes need finishing even if this fails.
 */
bool includes_scan(struct includes *includes, const GPtrArray *sources, GHashTable *files,
		   const char *const *options, GChecksum *checksum, struct error *err);
void includes_finish(struct includes *includes);

/* Adds a piece to a checksum so that it cannot run into its neighbours. NULL counts as empty. */
void checksum_add(GChecksum *checksum, const void *data, size_t size);
void checksum_add_text(GChecksum *checksum, const char *text);
