/*
 * The commands that a graph's lines came to, and all that this depended on. While none of that has
 * changed, one command has the worker run them again.
 */
#pragma once

#include "context/context.h"
#include "memory/buffer.h"
#include "program/program.h"

/* Records what is added to `queue` until recording_stop(). */
struct recording *recording_start(struct queue *queue, const char *title);
void recording_stop(struct queue *queue);

struct recording *recording_ref(struct recording *recording);
void recording_unref(struct recording *recording);
DEFINE_AUTO(recording, recording_unref)

/* Whoever adds a command tells what it depends on. These do nothing if `recording` is NULL. */
void recording_note_buffer(struct recording *recording, struct buffer *buffer, bool writes);
void recording_note_part(struct recording *recording, struct program *program,
			 const struct part *part, const struct module *module);
/* The line does more than its commands show. */
void recording_give_up(struct recording *recording);

/* Whether the lines would come to the same commands now. */
bool recording_holds(const struct recording *recording);

/* For one that holds: waits, the first time, until the worker has the commands. */
bool recording_prepare(struct recording *recording, struct context *context, struct error *err);

/* For one that is prepared and holds. */
void recording_replay(struct recording *recording, struct queue *queue, uint64_t count,
		      uint64_t line);
