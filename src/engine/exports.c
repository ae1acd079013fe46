#include "engine/exports.h"

#include "base/memfd.h"
#include "engine/supervisor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_piece(void *piece)
{
	close(((struct exported_piece *)piece)->fd);
}

WAITS GArray *storage_export(struct storage *storage, struct error *err)
{
	if (storage->pieces)
		return g_array_ref(storage->pieces);

	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct exported_piece));
	g_array_set_clear_func(pieces, close_piece);
	for (uint64_t covered = 0; covered < storage->place.offset + storage->capacity;) {
		struct call call = { .kind = CALL_EXPORT,
				     .handle = storage->place.region,
				     .index = pieces->len };
		struct answer answer;

		if (!worker_call(storage->engine->worker, call, -1, &answer, err))
			return NULL;
		if (answer.fd >= 0)
			g_array_append_vals(pieces,
					    &(struct exported_piece){ answer.fd, answer.size }, 1);
		if (answer.fd < 0 || !answer.size) {
			error_set(err, EMFILE, "the server has no room for another descriptor");
			return NULL;
		}
		covered += answer.size;
	}
	/* A new descriptor has the lowest free number, which tells how many are in use. */
	uint64_t in_use = g_array_index(pieces, struct exported_piece, pieces->len - 1).fd;
	if (!storage->pieces && storage_is_alive(storage) && in_use < half_of_descriptors() / 2)
		storage->pieces = g_array_ref(pieces);
	return g_steal_pointer(&pieces);
}

void engine_forget_shared(struct engine *engine)
{
	struct storage *original = g_steal_pointer(&engine->shared_original);

	if (original)
		storage_unref(g_steal_pointer(&original->shared));
}

static void forget_shared(const struct storage *original)
{
	if (original->shared)
		engine_forget_shared(original->shared->engine);
}

void storage_forget_export(struct storage *storage)
{
	g_clear_pointer(&storage->pieces, g_array_unref);
	forget_shared(storage);
}

static void count_pinned(struct storage *storage, uint64_t bytes)
{
	uint64_t change = bytes - storage->pinned_bytes;

	storage->engine->pinned_bytes += change;
	storage->engine->supervisor->pinned_bytes += change;
	storage->pinned_bytes = bytes;
}

void storage_pin(struct storage *storage)
{
	storage->was_pinned = true;
	storage->pins++;
	count_pinned(storage, storage->capacity);
}

void storage_unpin(struct storage *storage)
{
	if (!--storage->pins)
		count_pinned(storage, 0);
}

uint64_t engine_inherited_bytes(const struct engine *engine)
{
	return engine->supervisor->pinned_bytes - engine->pinned_bytes;
}

static struct storage *narrow(struct storage *storage, uint64_t offset, uint64_t size)
{
	storage->place.offset = offset;
	storage->address += offset;
	storage->capacity = size;
	return storage;
}

static WAITS struct storage *join_pieces(struct engine *engine, struct storage *original,
					 struct error *err)
{
	g_autoptr(GArray) pieces = storage_export(original, err);
	AUTO(storage) storage = NULL;

	if (!pieces)
		return NULL;
	g_assert(pieces->len);
	for (unsigned i = 0; i < pieces->len; i++) {
		const struct exported_piece *piece =
			&g_array_index(pieces, struct exported_piece, i);
		struct call call = { .kind = CALL_JOIN,
				     .handle = storage ? storage->place.region : 0,
				     .size = piece->size };
		struct answer answer;

		if (!worker_call(engine->worker, call, piece->fd, &answer, err))
			return NULL;
		if (!storage)
			storage = storage_adopt(engine, &answer, 0);
		storage->address = answer.address;
		storage->capacity += piece->size;
	}
	storage->on_device = true;
	narrow(storage, original->place.offset, storage->capacity - original->place.offset);
	return g_steal_pointer(&storage);
}

WAITS struct storage *storage_share(struct engine *engine, struct storage *original,
				    struct error *err)
{
	if (original->shared && original->shared->engine == engine)
		return storage_ref(original->shared);

	struct storage *storage = join_pieces(engine, original, err);
	/* The original may have grown meanwhile, or either engine may have ended. */
	if (storage_is_alive(storage) &&
	    supervisor_capabilities(engine->supervisor)->joins_read_only &&
	    storage->capacity >= original->capacity && storage_is_alive(original)) {
		forget_shared(original);
		engine_forget_shared(engine);
		engine->shared_original = original;
		original->shared = storage_ref(storage);
	}
	return storage;
}

static WAITS struct storage *borrow_file(struct engine *engine, int fd, uint64_t offset,
					 uint64_t size, struct error *err)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	if (!supervisor_capabilities(engine->supervisor)->reaches_host)
		error_set(err, ENOTSUP, "kernels cannot use host memory in place here");
	else if (seals < 0 || (!(seals & F_SEAL_SHRINK) && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)))
		error_set(err, EINVAL, "expected a file of memfd_create(), with MFD_ALLOW_SEALING");
	else if (fstat(fd, &status) || offset > (uint64_t)status.st_size ||
		 size > status.st_size - offset)
		error_set(err, EINVAL,
			  "%" PRIu64 " bytes from offset %" PRIu64 " go past the end of the file",
			  size, offset);
	else
		return storage_import(engine, fd, offset + size, err);
	return NULL;
}

static WAITS struct storage *borrow_allocation(struct engine *engine,
					       const struct lent_memory *loan, uint64_t size,
					       struct error *err)
{
	g_autoptr(GBytes) content = g_bytes_new(loan, sizeof(*loan));
	struct answer answer;

	if (loan->kind != supervisor_capabilities(engine->supervisor)->exports ||
	    memcmp(loan->device, engine->device->info.uuid, UUID_SIZE) != 0) {
		error_set(err, EXDEV, "the memory is not that of %s", engine->device->directory);
		return NULL;
	}
	if (!engine_call_with(engine, (struct call){ .kind = CALL_BORROW, .size = size }, content,
			      &answer, err))
		return NULL;
	return storage_adopt(engine, &answer, size);
}

WAITS struct storage *storage_borrow(struct engine *engine, const struct lent_memory *loan, int fd,
				     uint64_t size, struct error *err)
{
	struct storage *storage = loan->kind == EXPORT_HOST
					  ? borrow_file(engine, fd, loan->offset, size, err)
					  : borrow_allocation(engine, loan, size, err);

	if (!storage)
		return NULL;
	storage->resource.holds_data = true;
	/* So it counts as the driver's own, and no guard is put into the lender's other bytes. */
	storage->on_device = true;
	storage->pins = 1;
	return narrow(storage, loan->offset, size);
}
