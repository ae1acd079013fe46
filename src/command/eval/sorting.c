/* Stable sorting: by merges for short rows, and by digits for long ones. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"
#include "command/eval/rows.h"

#include <inttypes.h>
#include <string.h>

#define LONGEST_MERGED 32768
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define TILE_WITH_WARPS 8192
#define GROUP_WITH_WARPS 512
/* Without warps, each work-item has counters of its own, and so a group must be small. */
#define PLAIN_TILE 2048
#define PLAIN_GROUP 32
#define CPU_GROUP 4

/* The numbers, and the places that they came from or NULL. */
struct sorted {
	struct stored *numbers, *places;
};

/* Each step reads what the one before has written. */
struct sorter {
	struct evaluation *evaluation;
	struct rows rows;
	bool gives_places;
	enum scalar_type place_type;
	struct sorted from, to;
};

static struct stored *add_array(const struct sorter *sorter, enum scalar_type type)
{
	return evaluation_add_array(sorter->evaluation, type, &sorter->rows.shape);
}

static void begin_step(struct sorter *sorter)
{
	sorter->from = sorter->to;
	sorter->to.numbers = add_array(sorter, sorter->rows.formula->type.scalar);
	sorter->to.places = sorter->gives_places ? add_array(sorter, sorter->place_type) : NULL;
}

/* The arguments with which every step starts. */
static void give_step(const struct sorter *sorter)
{
	struct stored *arrays[] = { sorter->to.numbers, sorter->from.numbers, sorter->to.places,
				    sorter->from.places };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		pass_give_array(sorter->evaluation, arrays[i]);
	pass_give_whole(sorter->evaluation, sorter->rows.count);
	pass_give_whole(sorter->evaluation, sorter->rows.length);
}

static bool sort_by_merges(struct sorter *sorter)
{
	struct evaluation *evaluation = sorter->evaluation;
	const struct rows *rows = &sorter->rows;
	unsigned group = pass_group_size(evaluation), tile = group * PASS_BATCH;
	uint64_t width = pass_lanes(rows->length * PASS_BATCH, tile);

	sorter->place_type = SCALAR_I64;
	begin_step(sorter);
	pass_add(evaluation, merge_source, "sort_runs",
		 divide_up(rows->count * divide_up(rows->length, width), tile / width), PASS_BATCH);
	pass_define_types(evaluation, rows->formula->type.scalar, rows->formula->type.scalar);
	give_step(sorter);
	pass_give_whole(evaluation, width);
	if (!pass_give_formula(evaluation, rows->formula, rows->split, NULL))
		return false;
	for (; width < rows->length; width *= 2) {
		begin_step(sorter);
		pass_add_sibling(
			evaluation, "merge_runs",
			divide_up(rows->count * divide_up(rows->length, PASS_BATCH), group));
		give_step(sorter);
		pass_give_whole(evaluation, width);
	}
	return true;
}

/* Tells the kernels how the bits of a number give its order. */
static void define_keys(struct evaluation *evaluation, enum scalar_type type)
{
	const struct layout *layout = &scalar_layouts[type];
	uint64_t ones = UINT64_MAX >> (65 - layout->bits);
	uint64_t largest = layout->lacks_infinity
				   ? ones - 1
				   : ones >> layout->fraction_bits << layout->fraction_bits;

	pass_define(evaluation, "BITS u%d\n#define WORD u%d", layout->bits, MAX(layout->bits, 32));
	if (!scalar_is_integer(type))
		pass_define(evaluation, "LARGEST_FLOAT %" PRIu64 "U", largest);
	else
		pass_define(evaluation, type == SCALAR_BOOL ? "IS_BOOL"
					: layout->is_signed ? "IS_SIGNED"
							    : "IS_UNSIGNED");
}

/* Numbers of 8 bytes get half as many to a tile, which has to fit in local memory. */
static unsigned radix_tile(const struct sorter *sorter)
{
	unsigned tile = sorter->evaluation->input->device->warp_size ? TILE_WITH_WARPS : PLAIN_TILE;

	return scalar_size(sorter->rows.formula->type.scalar) == 8 ? tile / 2 : tile;
}

static void add_radix_pass(const struct sorter *sorter, const char *kernel, uint64_t groups)
{
	struct evaluation *evaluation = sorter->evaluation;
	const struct device_info *device = evaluation->input->device;
	unsigned group = device->warp_size	      ? GROUP_WITH_WARPS
			 : device->kind == DEVICE_CPU ? CPU_GROUP
						      : PLAIN_GROUP;

	pass_add_sized(evaluation, radix_source, kernel, groups, group, radix_tile(sorter) / group);
	define_keys(evaluation, sorter->rows.formula->type.scalar);
	if (sorter->gives_places)
		pass_define(evaluation, "WITH_PLACES");
}

static bool sort_by_digits(struct sorter *sorter)
{
	struct evaluation *evaluation = sorter->evaluation;
	unsigned bits = 8 * scalar_size(sorter->rows.formula->type.scalar);
	uint64_t tiles = divide_up(sorter->rows.length, radix_tile(sorter));

	sorter->place_type = SCALAR_U32;
	if (!(sorter->to.numbers = formula_store(evaluation, sorter->rows.formula)))
		return false;
	for (unsigned shift = 0; shift < bits; shift += DIGIT_BITS) {
		const struct shape shape = shape_of_list(sorter->rows.count * DIGITS * tiles);
		struct stored *counts = evaluation_add_array(evaluation, SCALAR_U32, &shape), *ends;
		const struct rows totals =
			rows_of_array(evaluation, counts, sorter->rows.count, DIGITS * tiles);

		begin_step(sorter);
		add_radix_pass(sorter, "count_digits", sorter->rows.count * tiles);
		pass_give_array(evaluation, counts);
		pass_give_array(evaluation, sorter->from.numbers);
		pass_give_whole(evaluation, sorter->rows.length);
		pass_give_whole(evaluation, shift);
		if (!(ends = rows_scan(evaluation, &totals)))
			return false;
		add_radix_pass(sorter, "scatter", sorter->rows.count * tiles);
		give_step(sorter);
		pass_give_whole(evaluation, shift);
		pass_give_array(evaluation, ends);
	}
	return true;
}

const struct formula *call_sort(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	struct sorter sorter = { evaluation, .gives_places = !strcmp(call->name, "argsort"),
				 SCALAR_I64 };
	const struct rows *rows = &sorter.rows;

	if (!rows_find(call, call->arguments[1] && term_is_none(call->arguments[1]), &sorter.rows))
		return NULL;
	if (type_is_complex(rows->formula->type.scalar))
		return refuse_formula(evaluation, "complex numbers have no order");
	if (!rows->count)
		begin_step(&sorter);
	else if (!(rows->length > LONGEST_MERGED && rows->length <= UINT32_MAX
			   ? sort_by_digits
			   : sort_by_merges)(&sorter))
		return NULL;
	if (!sorter.gives_places)
		return rows_put_back(evaluation, rows, sorter.to.numbers);

	const struct formula *places = rows_put_back(evaluation, rows, sorter.to.places);
	return formula_below(evaluation, formula_cast(evaluation, places, SCALAR_I64),
			     rows->length);
}
