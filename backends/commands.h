/* Hands commands to a back end's lane. */
#pragma once

#include "backend.h"

enum outcome command_submit(struct lane *lane, const struct command *command, struct error *err);

/* Commands that are kept, to be run many times. */
struct replay *replay_create(GBytes *commands);
void replay_destroy(struct replay *replay);
