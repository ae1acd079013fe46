/* A kernel, as its file in the mount describes it. */
#pragma once

#include "program/signature.h"

/* What a parameter points to. */
struct element {
	unsigned size; /* 0 if the image does not tell, and then the rest means nothing */
	enum scalar_type type;
	bool any_sign;
	bool is_padded; /* a vector of three in the room of four */
};

/*
 * Tells the names, the types' names, which parameters are buffers or only read, the required
 * group, and whether it is from OpenMP. The server checks the rest.
 */
struct signature *kernel_parse(const char *name, const char *text);

struct element element_of(const struct parameter *parameter, bool is_source);

/* Appends a descriptor for `xpu run`, to be edited. */
void kernel_append_sample(GString *sample, const struct signature *signature, const char *text,
			  bool is_source);
