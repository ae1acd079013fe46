/*
 * Files to and from buffers: several threads move chunks through stages, while the device moves
 * others. Each transfer is a turn in a queue, and a task of its own.
 */
#pragma once

#include "async/waits.h"
#include "memory/buffer.h"

struct file_order {
	const char *path;
	uint64_t start; /* where in the file the buffer's bytes begin */
	/* Who asked, for finding the file and for telling of a later failure. */
	pid_t client;
	uint64_t line;
};

/*
 * A load has three steps. First the file is opened, once the saves to it that are queued in this
 * space have ended. Then a buffer is made to fit it, as often as need be. With no wait after that,
 * the load is started on a buffer that has those contents. Or else it is cancelled. `is_new` says
 * that the contents are going to be given up if the load is dropped.
 */
WAITS struct transfer *transfer_open_load(struct memory_space *space, struct file_order order,
					  struct error *err);
uint64_t transfer_size(const struct transfer *transfer);
WAITS bool transfer_fit(struct transfer *transfer, struct buffer *buffer, struct error *err);
void transfer_start_load(struct transfer *transfer, struct queue *queue, struct buffer *buffer,
			 bool is_new);
void transfer_cancel(struct transfer *transfer);

/* Waits until the new file is open. It replaces the old one once it is whole. */
WAITS bool transfer_save(struct queue *queue, struct buffer *buffer, struct file_order order,
			 struct error *err);

/* Appends how far the engine's oldest transfer has come. Returns whether one is moving. */
bool transfers_append_progress(GString *text, const struct engine *engine);
