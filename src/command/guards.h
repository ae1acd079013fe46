/* `set check on`: the bytes around a launch's buffers are marked before it, and looked at after. */
#pragma once

#include "context/context.h"
#include "memory/buffer.h"

/* Waits. Returns guards with room for so many buffers, or NULL. */
struct guards *guards_create(struct context *context, unsigned most, struct error *err);
void guards_destroy(struct guards *guards);
DEFINE_AUTO(guards, guards_destroy)

/* Before the launch is added. `storage` is where the kernel finds the buffer. */
void guards_mark(struct guards *guards, struct queue *queue, const struct buffer *buffer,
		 struct storage *storage);

/* Straight after it is added. Waits for it, and fails with EIO if it has changed a mark. */
bool guards_verify(struct guards *guards, struct queue *queue, struct error *err);
