/* The lines that are written to one open command file or kernel file. */
#pragma once

#include "program/program.h"

/* The lines are descriptors for `kernel` of `program`, or commands if those are NULL. */
struct script *script_create(struct context *context, struct entry *program, const char *kernel);
void script_destroy(struct script *script);

/*
 * Runs the lines that this text completes, and with `last` what is left too, and waits until they
 * have finished. After one has failed, none after it runs, and the script is fed no more.
 */
bool script_feed(struct script *script, const char *text, size_t size, bool last, pid_t writer,
		 struct error *err);

/* Whether it holds the start of a line. */
bool script_has_rest(const struct script *script);
