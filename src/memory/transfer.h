/*
 * Files to and from buffers: several threads move chunks through stages, while the device moves
 * others. Each transfer is a turn in a queue, and a task of its own.
 */
#pragma once

#include "memory/buffer.h"

struct file_order {
	const char *path;
	uint64_t start; /* where in the file the buffer's bytes begin */
	/* Who asked, for finding the file and for telling of a later failure. */
	pid_t client;
	uint64_t line;
};

/* Waits until the file is open and the buffer has its size. */
bool transfer_load(struct queue *queue, struct buffer *buffer, struct file_order order,
		   struct error *err);

/* Waits until the new file is open. It replaces the old one once it is whole. */
bool transfer_save(struct queue *queue, struct buffer *buffer, struct file_order order,
		   struct error *err);

/* Appends how far the engine's oldest transfer has come. Returns whether one is moving. */
bool transfers_append_progress(GString *text, const struct engine *engine);
