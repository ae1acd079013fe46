/*
 * Lets `cp -r`, `tar x` and their like copy a folder to a new program. They take a directory that
 * they have just made to be empty, and a program's is not. So the thread that made it may create
 * each name that the program was born with, and what it copies to generated files is thrown away.
 *
 * The kernel refuses O_EXCL and mkdir itself if a lookup finds the name, and a lookup does not say
 * what it is for. So /proc must tell whether the maker is copying, or using the program.
 */
#pragma once

#include "async/waits.h"
#include "request.h"

/* The request has made this program. */
void program_copy_allow(const struct request *request, struct entry *program);

/*
 * Returns true if it has settled a lookup in the request's directory: `*node` is the answer,
 * or NULL with the error set.
 */
WAITS bool program_copy_lookup(struct request *request, const char *name, struct node **node);

/* For a create or a mkdir: the node, if that lookup hides the name. Otherwise NULL. */
WAITS struct node *program_copy_create(struct request *request, const char *name, mode_t mode);

/*
 * For an open: sets `discards` if it is for the copy of a generated file. Fails
 * with ESTALE if the lookup took the caller for a copier, and it is none.
 */
WAITS bool program_copy_open(struct request *request, bool only_writes, bool *discards);

/* For the last close of `image`: whether other files of the program may be yet to come. */
WAITS bool program_copy_is_under_way(const struct request *request);

/* A directory's times were set, which is the last thing that a copier does to it. */
void program_copy_leave(const struct request *request);
