/* Which images a device can run, and which to try first. */
#pragma once

#include "format/image/description.h"
#include "model/device.h"

/* Whether it is code for this kind of device at all. */
bool unit_is_for(const struct unit *unit, const struct device *device);

/* Fails with ENOEXEC if the device lacks something that the image needs. */
bool unit_is_satisfied(const struct unit *unit, const struct device *device, struct error *err);

/* Lower is better: code that is compiled already comes first. */
int unit_rank(const struct unit *unit);

/* For a file with no image for the device: says what it holds, and what to do. */
void explain_no_image(const struct description *description, const struct device *device,
		      struct error *err);

/* For source that did not build: appends which device to try, if it looks like another language. */
void suggest_language(const struct unit *unit, const struct device *device, struct error *err);
