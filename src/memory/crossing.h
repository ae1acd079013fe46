/*
 * A copy between two contexts. Both workers import the same pieces of host memory, so each device
 * moves the bytes once, and the host not at all.
 */
#pragma once

#include "device/context.h"
#include "memory/storage.h"

/* Waits for all the memory that a copy of about `size` bytes takes. Returns NULL on failure. */
struct crossing *crossing_create(struct context *to, struct context *from, uint64_t size,
				 struct error *err);
void crossing_destroy(struct crossing *crossing);
DEFINE_AUTO(crossing, crossing_destroy)

/* Fails if either engine has ended since. */
bool crossing_is_alive(const struct crossing *crossing, struct error *err);

/* Waits. The copy takes its place in both queues at once. If it fails, part may be copied. */
bool crossing_run(struct crossing *crossing, struct queue *to_queue, struct span to,
		  struct queue *from_queue, struct span from, uint64_t size, struct error *err);
