/* A program's device globals, as buffers of fixed size. */
#pragma once

#include "async/waits.h"
#include "memory/buffer.h"
#include "program/program.h"

/* Replaces what the program's folder of globals holds with those of its edition, if it has one. */
void globals_renew(struct program *program);

/*
 * Some variables only point to memory that we provide. Waits, the first time, until those that the
 * part uses do, and lists their entries in the module, for each launch to reach.
 */
WAITS bool globals_connect(struct program *program, const struct part *part, struct module *module,
			   struct error *err);
