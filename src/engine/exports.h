/* Storage that other processes use: exported by descriptors, or borrowed from them. */
#pragma once

#include "async/waits.h"
#include "engine/storage.h"

struct exported_piece {
	int fd;
	uint64_t size;
};

/*
 * For storage that `can_be_shared`. Returns a reference to its region's struct exported_piece, in
 * order. They are kept for the next time, while descriptors are plentiful.
 */
WAITS GArray *storage_export(struct storage *storage, struct error *err);

/* Drops the descriptors and the mapping that would keep the memory from going back to the device.
 */
void storage_forget_export(struct storage *storage);

/* Says that a client uses the memory, which is never handed out again afterwards. */
void storage_pin(struct storage *storage);
void storage_unpin(struct storage *storage);

/* How many bytes clients still hold of the engines before this one. */
uint64_t engine_inherited_bytes(const struct engine *engine);

/*
 * The same memory as `original`, to be read by an engine that can reach it. Otherwise it fails.
 * Where no kernel can harm it, an engine keeps its latest, since Linux cuts a large `cp` into
 * pieces.
 */
WAITS struct storage *storage_share(struct engine *engine, struct storage *original,
				    struct error *err);

/* Drops the one that it keeps. */
void engine_forget_shared(struct engine *engine);

/* `size` bytes of a client's memory, which come pinned. Host memory is in the file `fd`. */
WAITS struct storage *storage_borrow(struct engine *engine, const struct lent_memory *loan, int fd,
				     uint64_t size, struct error *err);
