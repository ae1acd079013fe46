/*
 * Lines such as `free` take effect when they are written, since later lines build on them. In a
 * named queue an earlier line may still fail, and then these changes are taken back. One is left
 * alone if somebody else has changed the buffer or its name since.
 */
#pragma once

#include "memory/buffer.h"

/* Gives the name to `entry`, which is a new buffer's; or with NULL, removes it. */
void undoable_link(struct queue *queue, struct entry *folder, const char *name,
		   struct entry *entry);

/* Gives the buffer the contents of `other`, which has no name; see buffer_swap(). */
void undoable_replace(struct queue *queue, struct buffer *buffer, struct buffer *other);
