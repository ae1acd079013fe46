/*
 * Whole files to and from buffers: several threads move chunks through stages, while the device
 * moves others. Each transfer is a turn in a queue, and a task of its own.
 */
#pragma once

#include "memory/buffer.h"

/* Who asked, for finding the file and for telling of a later failure. */
struct requester {
	pid_t client;
	uint64_t line;
};

/* Waits until the file is open and the buffer has its size. */
bool transfer_load(struct queue *queue, struct buffer *buffer, const char *path,
		   struct requester origin, struct error *err);

/* Waits until the new file is open. It replaces the old one once it is whole. */
bool transfer_save(struct queue *queue, struct buffer *buffer, const char *path,
		   struct requester origin, struct error *err);
