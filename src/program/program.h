/*
 * A program: a folder of stored files, and what they build to. Any change makes it stale, and it is
 * built when somebody next needs to know. Its entry owns it.
 */
#pragma once

#include "device/context.h"
#include "program/module.h"

struct program {
	struct context *context;
	struct entry *entry;
	uint64_t edits, settled_edits;
	pid_t editor;
	struct build *build; /* the one under way */
	bool building;
	struct waiters settled;

	/* The outcome: a binary, a failure, or neither if the image is empty. */
	struct binary *binary;
	struct error *failure;
	char *log;
	char *key;
	struct entry *globals; /* a folder of buffers */

	struct module *module; /* of the binary, in the latest engine that needed it */
};

/* Returns the entry of a program with an empty image and no name. */
struct entry *program_create(struct context *context, mode_t permissions);

/* Takes away its name, and ends its build. */
void program_remove(struct entry *entry);

/* The program that a stored file or folder belongs to, or NULL. */
struct program *program_of(const struct entry *entry);

void program_edited(struct program *program, pid_t editor);

/* Waits, cancellably, until the outcome is that of the files as they are. */
bool program_settle(struct program *program, struct error *err);

/* Settles, and fails with ENOEXEC unless there is a binary. */
bool program_require(struct program *program, struct error *err);

/* Of a program that has a binary: the kernel's index, or -1 and ENOENT. */
int program_find_kernel(const struct program *program, const char *name, struct error *err);

/* Of a program that has a binary: returns a reference to its module in a live engine. */
struct module *program_module(struct program *program, struct error *err);

/* An empty stored file with no name. */
struct entry *document_create(mode_t permissions);
