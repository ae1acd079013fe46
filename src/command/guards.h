/*
 * Finds overruns. The bytes next to a launch's buffers are marked before it, and the worker looks
 * at them afterwards. If any has changed, the launch fails, and whatever it may have hit is lost.
 */
#pragma once

#include "memory/buffer.h"
#include "model/signature.h"

/* `where` stands before the error, and names the kernel. */
struct guards *guards_create(const char *where);
void guards_unref(struct guards *guards);
DEFINE_AUTO(guards, guards_unref)

/*
 * Before the launch is added. `element` is what the kernel takes the buffer to hold, or NULL. If it
 * is floats, the marks are NaN.
 */
void guards_mark(struct guards *guards, struct queue *queue, const struct buffer *buffer,
		 const struct element *element, bool writes);

/* After the launch is added. */
void guards_verify(struct guards *guards, struct queue *queue, struct origin launch);
