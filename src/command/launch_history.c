#include "command/launch_history.h"

#include <string.h>

/* For a module. Past that they are all forgotten, and so checked again. */
#define MAX_SHAPES 16384
#define SCALAR_SETS 8

struct shape {
	uint64_t key;
	bool has_passed;
	const struct queue *checked_in; /* while a check is under way there; only compared */
	unsigned scalar_count;
	uint64_t scalars[SCALAR_SETS];
};

uint64_t launch_key_add_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, (const char *)bytes + done, MIN(size - done, sizeof(word)));
		hash = launch_key_add(hash, word);
	}
	return hash;
}

static bool knows_scalars(const struct shape *shape, uint64_t scalars)
{
	for (unsigned i = 0; i < shape->scalar_count && shape->scalar_count < SCALAR_SETS; i++)
		if (shape->scalars[i] == scalars)
			return true;
	return shape->scalar_count == SCALAR_SETS;
}

bool history_vouches_for(const struct module *module, struct launch_key key,
			 const struct queue *queue)
{
	const struct shape *shape =
		module->checked_shapes ? g_hash_table_lookup(module->checked_shapes, &key.shape)
				       : NULL;

	return shape && (shape->has_passed || shape->checked_in == queue) &&
	       knows_scalars(shape, key.scalars);
}

static void settle(void *data, bool succeeded)
{
	struct shape *shape = data;

	shape->has_passed = succeeded;
	shape->checked_in = NULL;
	if (!succeeded)
		shape->scalar_count = 0;
	g_rc_box_release(shape);
}

void history_add(struct module *module, struct launch_key key, struct queue *queue)
{
	if (!module->checked_shapes)
		module->checked_shapes =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_rc_box_release, NULL);
	if (g_hash_table_size(module->checked_shapes) == MAX_SHAPES)
		g_hash_table_remove_all(module->checked_shapes);

	struct shape *shape = g_hash_table_lookup(module->checked_shapes, &key.shape);
	if (!shape) {
		shape = g_rc_box_new0(struct shape);
		shape->key = key.shape;
		g_hash_table_add(module->checked_shapes, shape);
	}
	if (!knows_scalars(shape, key.scalars))
		shape->scalars[shape->scalar_count++] = key.scalars;
	shape->checked_in = queue;
	queue_observe(queue, settle, g_rc_box_acquire(shape));
}
