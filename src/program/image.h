/* Tells what an image is from its content. */
#pragma once

#include "device/device.h"

struct image {
	enum image_format format;
	GBytes *code;	       /* what the driver gets */
	GPtrArray *signatures; /* NULL unless the image carries them */
};

/* Fails with ENOEXEC, and what to do, if `device` cannot take the image. */
bool image_open(struct image *image, GBytes *content, const struct device *device,
		struct error *err);
void image_finish(struct image *image);
