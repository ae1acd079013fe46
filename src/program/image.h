/* Tells what an image is from its content. */
#pragma once

#include "program/binary.h"

struct image {
	enum image_format format;
	GBytes *code;	       /* what the driver gets */
	struct binary *binary; /* that it came in, with the signatures; or NULL */
};

/* Fails with ENOEXEC, and what to do, if `device` cannot take the image. */
bool image_open(struct image *image, GBytes *content, const struct device *device,
		struct error *err);
void image_finish(struct image *image);

/* For source that did not build: appends which device to try, if it looks like another language. */
void image_suggest_device(const struct image *image, const struct device *device,
			  struct error *err);
