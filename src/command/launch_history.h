/*
 * Which launches of a module have been checked for overruns. A kernel is checked when it first
 * meets a shape: a geometry, with buffers of certain sizes at certain offsets. Since a count among
 * its scalars may decide how far it writes, so are the first few sets of scalars for each shape.
 */
#pragma once

#include "program/module.h"

/* Each is a hash, made with launch_key_add(). */
struct launch_key {
	uint64_t shape, scalars;
};

static inline uint64_t launch_key_add(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

uint64_t launch_key_add_bytes(uint64_t hash, const void *bytes, size_t size);

/* Whether such a launch has passed, or is sure not to run in this queue unless one does. */
bool history_vouches_for(const struct module *module, struct launch_key key,
			 const struct queue *queue);

/* Such a launch and its check have just been added to the queue. */
void history_add(struct module *module, struct launch_key key, struct queue *queue);
