/* What clients hold: buffers that they have attached, and memory that they have lent. */
#pragma once

#include "async/waits.h"
#include "memory/buffer.h"

struct holding {
	struct memory_space *space; /* referenced */
	GList link;		    /* among the space's */
	pid_t client;
	bool is_loan;
	char *path;
	struct array_type array; /* bytes count as u8 */
	enum export_kind memory;

	struct entry *entry;	 /* watched */
	struct entry *host;	 /* the same, referenced and pinned, if it is in host memory */
	struct storage *storage; /* referenced and pinned, if it is not */
};

/* Pins the buffer, which may first have to move. The caller keeps it alive. */
WAITS struct holding *holding_attach(struct buffer *buffer, pid_t client, struct error *err);

/*
 * Waits, cancellably, for the commands so far that write an attached buffer, which the caller keeps
 * alive. Returns a reference to its struct exported_piece; it starts at `*offset` in them.
 */
WAITS GArray *holding_export(struct holding *holding, uint64_t *offset, struct error *err);

/* The size of those pieces together. */
uint64_t holding_extent(const struct holding *holding);

void holding_detach(struct holding *holding);

/* Makes a buffer of a client's memory; see storage_borrow(). It replaces any of that name. */
WAITS struct holding *holding_borrow(struct memory_space *space, struct entry *folder,
				     const char *name, const struct array_type *array,
				     const struct lent_memory *loan, int fd, pid_t client,
				     struct error *err);

/*
 * Ends a loan, and loses its buffer. For a client that has asked, it also removes the name, and
 * waits, cancellably, until the device has finished with the memory.
 */
WAITS void holding_give_back(struct holding *holding, bool was_asked);

/* Appends the last table of the file `memory`, if it has any rows. */
void holdings_append_report(GString *text, const struct memory_space *space);
