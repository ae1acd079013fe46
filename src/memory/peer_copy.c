#include "memory/peer_copy.h"

#include "async/parallel.h"
#include "base/memfd.h"
#include "base/units.h"
#include "engine/exports.h"

/* Enough to keep both devices busy. */
#define MOST_PIECES 4
#define BYTES_FOR_A_PIECE (16 * MIB)

struct peer_copy {
	struct parallel parallel;
	struct span to, from; /* aliases */
	/* The source, and its memory as the target's worker has mapped it; or NULL. */
	struct storage *source, *mapped;
	struct piece {
		struct storage *to, *from;
	} pieces[MOST_PIECES];
	unsigned piece_count, pieces_taken;
};

static WAITS bool import_piece(struct piece *piece, struct engine *to, struct engine *from,
			       uint64_t size, struct error *err)
{
	g_auto(owned_fd) fd = memfd_sized(size, err);

	return fd >= 0 && (piece->from = storage_import(from, fd, size, err)) &&
	       (piece->to = storage_import(to, fd, size, err));
}

/* Only the driver can tell whether two devices are peers, and it does so by refusing. */
static WAITS bool map_source(struct peer_copy *peer_copy, struct engine *target,
			     struct storage *source)
{
	const struct memory_capabilities *to = supervisor_capabilities(target->supervisor);
	const struct memory_capabilities *from =
		supervisor_capabilities(source->engine->supervisor);
	struct error refusal;

	if (!source->can_be_shared || to->exports != from->exports)
		return false;
	peer_copy->mapped = storage_share(target, source, &refusal);
	if (peer_copy->mapped)
		peer_copy->source = storage_ref(source);
	return peer_copy->mapped != NULL;
}

WAITS struct peer_copy *peer_copy_create(struct supervisor *to, struct supervisor *from,
					 struct storage *source, uint64_t size, struct error *err)
{
	AUTO(storage) held = source ? storage_ref(source) : NULL;
	AUTO(engine) target = supervisor_engine(to, err);
	AUTO(engine) origin = target ? supervisor_engine(from, err) : NULL;
	AUTO(peer_copy) peer_copy = g_new0(struct peer_copy, 1);

	if (origin && source && map_source(peer_copy, target, source))
		return g_steal_pointer(&peer_copy);
	peer_copy->piece_count = MIN(divide_up(size, BYTES_FOR_A_PIECE), MOST_PIECES);
	for (unsigned i = 0; i < peer_copy->piece_count; i++)
		if (!origin || !import_piece(&peer_copy->pieces[i], target, origin,
					     MIN(size, from->settings.staging_size), err))
			return NULL;
	return g_steal_pointer(&peer_copy);
}

void peer_copy_destroy(struct peer_copy *peer_copy)
{
	for (unsigned i = 0; i < peer_copy->piece_count; i++) {
		storage_unref(peer_copy->pieces[i].to);
		storage_unref(peer_copy->pieces[i].from);
	}
	storage_unref(peer_copy->mapped);
	storage_unref(peer_copy->source);
	g_free(peer_copy);
}

bool peer_copy_reaches(const struct peer_copy *peer_copy, struct span end)
{
	return !peer_copy->mapped ||
	       (end.storage == peer_copy->source && end.offset <= peer_copy->mapped->capacity);
}

bool peer_copy_is_alive(const struct peer_copy *peer_copy, struct error *err)
{
	struct piece ends = peer_copy->mapped
				    ? (struct piece){ peer_copy->mapped, peer_copy->source }
				    : *peer_copy->pieces;

	return engine_is_alive(ends.to->engine, err) && engine_is_alive(ends.from->engine, err);
}

static WAITS bool copy_and_wait(struct span to, struct span from, uint64_t size, struct error *err)
{
	AUTO(queue) queue = queue_create(QUEUE_INTERNAL);

	if (!engine_is_alive(to.storage->engine, err))
		return false;
	storage_copy(queue, to, from, size);
	return queue_await(queue, err);
}

static WAITS bool copy_chunks(struct parallel *parallel, struct error *err)
{
	struct peer_copy *peer_copy = (struct peer_copy *)parallel;
	struct piece piece = peer_copy->pieces[peer_copy->pieces_taken++];
	uint64_t offset, size;

	while (parallel_next_chunk(parallel, piece.to->capacity, &offset, &size)) {
		struct span to = peer_copy->to, from = peer_copy->from;

		to.offset += offset;
		from.offset += offset;
		if (!copy_and_wait((struct span){ piece.from, 0 }, from, size, err) ||
		    !copy_and_wait(to, (struct span){ piece.to, 0 }, size, err))
			return false;
	}
	return true;
}

/* What the memory held before must not show. */
static WAITS void wipe(struct span to, uint64_t size)
{
	AUTO(queue) queue = queue_create(QUEUE_INTERNAL);
	struct error ignored;

	if (!size || !storage_is_alive(to.storage))
		return;
	storage_zero(queue, to, size);
	queue_await(queue, &ignored);
}

/* Both turns are added at one moment, so two such copies cannot wait for each other. */
WAITS bool peer_copy_run(struct peer_copy *peer_copy, struct queue *to_queue, struct span to,
			 struct queue *from_queue, struct span from, uint64_t size, uint64_t held,
			 struct error *err)
{
	AUTO(storage) target = storage_alias(to.storage);
	AUTO(storage) source = storage_alias(from.storage);
	struct batch *writing = storage_add_turn(to_queue, to.storage, true, NULL);
	struct batch *reading = storage_add_turn(from_queue, from.storage, false, NULL);

	peer_copy->parallel.size = size;
	peer_copy->to = (struct span){ target, to.offset };
	peer_copy->from = (struct span){ source, from.offset };

	/* The target counts as written already, so this cannot be called off. */
	task_see_through();

	bool has_turn = turn_await(writing, err);
	bool copied =
		has_turn && turn_await(reading, err) &&
		(peer_copy->mapped
			 ? copy_and_wait(peer_copy->to,
					 (struct span){ peer_copy->mapped, from.offset }, size, err)
			 : parallel_run(&peer_copy->parallel, copy_chunks, peer_copy->piece_count,
					err));
	if (has_turn && !copied)
		wipe((struct span){ target, to.offset + held }, size - held);
	turn_end(reading, NULL);
	turn_end(writing, NULL);
	return copied;
}
