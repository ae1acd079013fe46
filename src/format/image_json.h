/* Images and their kernels as JSON, for `xpu inspect --json` and a program's `kernels.json`. */
#pragma once

#include "format/image/description.h"
#include "format/json.h"

/* `name` stands in place of the signature's. Without `has_parameters`, they are given as null. */
json_t *signature_to_json(const struct signature *signature, const char *name, bool has_parameters);

/* Returns as much of the signature as the JSON holds, or NULL if it is not a kernel's object. */
struct signature *signature_from_json(json_t *kernel);

/* Takes over `kernels`, an array of what signature_to_json() returns. */
json_t *unit_to_json(const struct unit *unit, json_t *kernels, const GPtrArray *globals);

/* Appends the whole document and a newline. Takes over `images`, an array of units. */
void images_append_json(GString *text, json_t *images);

void description_append_json(GString *text, const struct description *description);
