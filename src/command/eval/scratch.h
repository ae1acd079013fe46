/*
 * The buffers that hold an expression's steps. Memory goes back to the pool only when its commands
 * have run, so many lines in a row would each take their own. The same queue can use it at once.
 */
#pragma once

#include "memory/buffer.h"

/* Takes over the entry, and keeps it until what the queue has so far is done. */
void scratch_release(struct queue *queue, struct entry *entry);

/* Returns a reference to one of this size that the queue has released, or NULL. */
struct entry *scratch_reuse(const struct queue *queue, uint64_t size);
