/* The commands. */
#pragma once

#include "device/context.h"
#include "text/words.h"

/* Who runs commands, one after another. */
struct runner {
	struct context *context;
	struct queue *queue; /* owned; `reset` replaces it */
	uint64_t line;
	pid_t pid;
	bool has_added; /* something in the write under way */
};

/* Waits if it has to. Work for the device is only added to the queue. */
bool verb_run(struct runner *runner, struct words words, struct error *err);

void verbs_append_usage(GString *text);
