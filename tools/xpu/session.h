/* A context that this process has to itself. If the process dies, the context goes with it. */
#pragma once

#include "site.h"

#include <stdint.h>

#define PROGRAM "xpu"
#define PROGRAM_DIRECTORY "programs/" PROGRAM

struct session {
	char *path; /* NULL if there is no context */
	int directory, control;
	int lock;      /* the first `control`, which a failed line does not close */
	GString *undo; /* the commands that put a standing context back as it was */
	uint64_t held; /* the bytes of all buffers so far */
};

/* A standing context, whose worker outlives the call. It has an empty PROGRAM_DIRECTORY. */
bool session_take(struct session *session, const struct site *site, struct error *err);
void session_give_back(struct session *session);

/* A fresh context. */
bool session_create(struct session *session, const struct site *site, struct error *err);
void session_remove(struct session *session);

/* Writes lines to `ctl`; the last needs no newline. A failure has the server's own words. */
bool session_control(struct session *session, struct error *err, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Changes a setting, given as KEY=VALUE, until the context is given back. */
bool session_set(struct session *session, const char *pair, struct error *err);

/* Notes a buffer that has been made, to be freed with the rest. */
void session_hold(struct session *session, const char *buffer, uint64_t size);

/* After a failure on one of the context's files: puts the server's own words in `err`. False. */
bool session_explain(const struct session *session, struct error *err);

/* Whether the open file is inside the mount, where `load` and `save` do not reach. */
bool session_contains(const struct session *session, int fd);
