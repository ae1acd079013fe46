/* The commands. */
#pragma once

#include "base/words.h"
#include "command/runner.h"

/* Checks the verb and the count of its words, and nothing that depends on the moment. */
bool verb_check(struct words words, struct error *err);

bool verb_run(struct runner *runner, struct words words, struct error *err);

void verbs_append_usage(GString *text);
