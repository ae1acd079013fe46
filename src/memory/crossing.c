#include "memory/crossing.h"

#include "base/memfd.h"
#include "base/units.h"
#include "memory/pump.h"

/* Enough to keep both devices busy. */
#define MOST_PIECES 4
#define BYTES_FOR_A_PIECE (16 * MIB)

struct crossing {
	struct pump pump;
	struct span to, from; /* aliases */
	struct piece {
		struct storage *to, *from;
	} pieces[MOST_PIECES];
	unsigned piece_count, pieces_taken;
};

static bool import_piece(struct piece *piece, struct engine *to, struct engine *from, uint64_t size,
			 struct error *err)
{
	g_auto(owned_fd) fd = memfd_sized(size, err);

	return fd >= 0 && (piece->from = storage_import(from, fd, size, err)) &&
	       (piece->to = storage_import(to, fd, size, err));
}

struct crossing *crossing_create(struct context *to, struct context *from, uint64_t size,
				 struct error *err)
{
	AUTO(engine) target = context_engine(to, err);
	AUTO(engine) source = target ? context_engine(from, err) : NULL;
	AUTO(crossing) crossing = g_new0(struct crossing, 1);

	crossing->piece_count = MIN(divide_up(size, BYTES_FOR_A_PIECE), MOST_PIECES);
	for (unsigned i = 0; i < crossing->piece_count; i++)
		if (!source || !import_piece(&crossing->pieces[i], target, source,
					     MIN(size, from->settings.staging_size), err))
			return NULL;
	return g_steal_pointer(&crossing);
}

void crossing_destroy(struct crossing *crossing)
{
	for (unsigned i = 0; i < crossing->piece_count; i++) {
		storage_unref(crossing->pieces[i].to);
		storage_unref(crossing->pieces[i].from);
	}
	g_free(crossing);
}

bool crossing_is_alive(const struct crossing *crossing, struct error *err)
{
	return engine_is_alive(crossing->pieces->to->engine, err) &&
	       engine_is_alive(crossing->pieces->from->engine, err);
}

static bool copy_and_wait(struct span to, struct span from, uint64_t size, struct error *err)
{
	AUTO(queue) queue = queue_create();

	if (!engine_is_alive(to.storage->engine, err))
		return false;
	storage_copy(queue, to, from, size);
	return queue_await(queue, err);
}

static bool cross_chunks(struct pump *pump, struct error *err)
{
	struct crossing *crossing = (struct crossing *)pump;
	struct piece piece = crossing->pieces[crossing->pieces_taken++];
	uint64_t offset, size;

	while (pump_next(pump, piece.to->capacity, &offset, &size)) {
		struct span to = crossing->to, from = crossing->from;

		to.offset += offset;
		from.offset += offset;
		if (!copy_and_wait((struct span){ piece.from, 0 }, from, size, err) ||
		    !copy_and_wait(to, (struct span){ piece.to, 0 }, size, err))
			return false;
	}
	return true;
}

/* Both turns are added at one moment, so two such copies cannot wait for each other. */
bool crossing_run(struct crossing *crossing, struct queue *to_queue, struct span to,
		  struct queue *from_queue, struct span from, uint64_t size, struct error *err)
{
	AUTO(storage) target = storage_alias(to.storage);
	AUTO(storage) source = storage_alias(from.storage);
	struct batch *writing = storage_add_turn(to_queue, to.storage, true);
	struct batch *reading = storage_add_turn(from_queue, from.storage, false);

	crossing->pump.size = size;
	crossing->to = (struct span){ target, to.offset };
	crossing->from = (struct span){ source, from.offset };

	/* The target counts as written already, so this cannot be called off. */
	task_see_through();

	bool copied = turn_await(writing, err) && turn_await(reading, err) &&
		      pump_run(&crossing->pump, cross_chunks, crossing->piece_count, err);
	turn_end(reading, NULL);
	turn_end(writing, NULL);
	return copied;
}
