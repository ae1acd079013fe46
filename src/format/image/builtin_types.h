/* The built-in types of OpenCL C. */
#pragma once

#include "model/signature.h"

#define BUILTIN_COUNT 11
#define WIDTH_COUNT 6

extern const struct builtin {
	const char *name;
	enum scalar_type type;
	const char *extension; /* that it needs, or NULL */
} builtins[BUILTIN_COUNT];

extern const struct width {
	const char *suffix;
	unsigned count;
} widths[WIDTH_COUNT];

/* Sets the kind of a parameter from the name of a built-in type. Returns whether it is one. */
bool parameter_from_builtin(struct parameter *parameter, const char *type_name);
