/* The file `constants`: ID=VALUE or NAME=VALUE, with commas between the members of a struct. */
#pragma once

#include "format/image/description.h"

/*
 * Returns the values for each unit that has any: from the unit to a GVariant "a(uay)" of ids and
 * bytes. Fails if a line fits no constant of the image. `content` may be NULL.
 */
GHashTable *constants_parse(GBytes *content, const struct description *image, struct error *err);
