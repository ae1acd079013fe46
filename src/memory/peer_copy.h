/*
 * A copy between two contexts. Where it can, the target's worker maps the source, and the bytes go
 * from device to device. Otherwise both workers import the same pieces of host memory, so each
 * device moves the bytes once, and the host not at all.
 */
#pragma once

#include "async/waits.h"
#include "engine/storage.h"
#include "engine/supervisor.h"

/*
 * Waits for all the memory that a copy of about `size` bytes takes. Returns NULL on failure.
 * `source` is the storage that it is going to read, or NULL if that may be any.
 */
WAITS struct peer_copy *peer_copy_create(struct supervisor *to, struct supervisor *from,
					 struct storage *source, uint64_t size, struct error *err);
void peer_copy_destroy(struct peer_copy *peer_copy);
DEFINE_AUTO(peer_copy, peer_copy_destroy)

/* Whether it can read so far in this storage. */
bool peer_copy_reaches(const struct peer_copy *peer_copy, struct span end);

/* Fails if either engine has ended since. */
bool peer_copy_is_alive(const struct peer_copy *peer_copy, struct error *err);

/*
 * The copy takes its place in both queues at once. The target's first `held` bytes hold data
 * already. If it fails, part of those may be copied over, and the rest is zeroed.
 */
WAITS bool peer_copy_run(struct peer_copy *peer_copy, struct queue *to_queue, struct span to,
			 struct queue *from_queue, struct span from, uint64_t size, uint64_t held,
			 struct error *err);
