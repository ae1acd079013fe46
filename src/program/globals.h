/* A program's device globals, as buffers of fixed size. */
#pragma once

#include "program/program.h"

/* Replaces what the program's folder of globals holds with those of its binary, if it has one. */
void globals_renew(struct program *program);
