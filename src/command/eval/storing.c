/* Writing a formula's elements to an array. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"

#define MAP_BATCH 4
#define TILE_HEIGHT 32

bool formula_is_whole_array(const struct formula *formula)
{
	return formula->kind == FORMULA_ELEMENT && formula_is_contiguous(formula) &&
	       formula->type.shape.count == formula->array->type.shape.count;
}

static bool add_map(struct evaluation *evaluation, const struct formula *formula,
		    struct stored *array)
{
	const struct shape *shape = &formula->type.shape;
	/* A CPU's compiler makes vectors of work-items only if each has one element. */
	unsigned batch = evaluation->input->device->kind == DEVICE_CPU ? 1 : MAP_BATCH;

	pass_add(evaluation, map_source, "map",
		 divide_up(shape->count, (uint64_t)pass_group_size(evaluation) * batch), batch);
	pass_define_types(evaluation, formula->type.scalar, formula->type.scalar);
	pass_give_array(evaluation, array);
	pass_give_whole(evaluation, shape->count);
	return pass_give_formula(evaluation, formula, shape->rank, array);
}

/* The least power of two that holds the size, up to `most`. */
static unsigned tile_side(uint64_t size, unsigned most)
{
	return size < most ? 1U << (g_bit_storage(2 * size - 1) - 1) : most;
}

static bool add_tiles(struct evaluation *evaluation, const struct formula *formula,
		      struct stored *array)
{
	const struct shape *shape = &formula->type.shape;
	uint64_t columns = size_from_end(shape, 1), rows = shape->count / columns;
	unsigned area = pass_group_size(evaluation) * PASS_BATCH;
	unsigned width = tile_side(columns, area / tile_side(rows, MIN(TILE_HEIGHT, area)));
	unsigned height = area / width;
	uint64_t across = divide_up(columns, width);
	const uint64_t sizes[] = { rows, columns, across, __builtin_ctz(width),
				   __builtin_ctz(height) };

	pass_add(evaluation, tiles_source, "tiles", across * divide_up(rows, height), PASS_BATCH);
	pass_define_types(evaluation, formula->type.scalar, formula->type.scalar);
	pass_give_array(evaluation, array);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		pass_give_whole(evaluation, sizes[i]);
	return pass_give_formula(evaluation, formula, shape->rank - 1, array);
}

/* Whether some array has its neighbours along the last axis but one, and not along the last. */
static bool reads_transposed(const struct formula *formula, unsigned rank)
{
	if (formula->kind == FORMULA_ELEMENT)
		return formula_reads_along(formula, rank, rank - 2, rank - 1) &&
		       ABS(formula_stride(formula, rank, rank - 1)) > 1;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++)
		if (reads_transposed(formula->operands[i], rank))
			return true;
	return false;
}

struct stored *formula_store_anew(struct evaluation *evaluation, const struct formula *formula)
{
	const struct shape *shape = &formula->type.shape;
	struct stored *array = evaluation_add_array(evaluation, formula->type.scalar, shape);

	if (!shape->count)
		return array;
	if (shape->rank > 1 && reads_transposed(formula, shape->rank))
		return add_tiles(evaluation, formula, array) ? array : NULL;
	return add_map(evaluation, formula, array) ? array : NULL;
}

struct stored *formula_store(struct evaluation *evaluation, const struct formula *formula)
{
	if (!formula)
		return NULL;
	return formula_is_whole_array(formula) ? formula->array
					       : formula_store_anew(evaluation, formula);
}
