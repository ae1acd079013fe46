/* A kernel, as its file in the mount describes it. */
#pragma once

#include "model/signature.h"

/*
 * Tells the names, the types' names, which parameters are buffers and of what, the required group,
 * and whether it is from OpenMP. The server checks the rest.
 */
struct signature *kernel_parse(const char *name, const char *text);

/* Appends a descriptor for `xpu run`, to be edited. */
void kernel_append_sample(GString *sample, const struct signature *signature, const char *text);
