/* The user's image file. */
#pragma once

#include "format/image/description.h"
#include "invocation.h"

struct image {
	const char *path;
	GBytes *content;
	struct description *description;
};

/* It must be finished even if this fails. */
bool image_read(struct image *image, const char *path, struct error *err);
void image_finish(struct image *image);

/* The text if it is source, and otherwise NULL. */
const char *image_source(const struct image *image);
bool image_is_opencl_c(const struct image *image);

/* Whether a device whose file `info` holds this can take it. */
bool image_suits(const struct image *image, const char *info);
