/* Reductions, whole or along axes. kernels/reduce.cl tells how the work is shared. */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"

#include <inttypes.h>
#include <string.h>

/* So many elements go to one work-item. Few additions in a row keep a sum accurate. */
#define DEPTH 64
/* So many work-items read neighbours in memory: of one row, or of rows that lie side by side. */
#define NEIGHBOURS 32
/* So many work-items keep a large GPU busy. */
#define PLENTY_OF_ITEMS 131072
#define LARGEST_PARTIAL 16

static const struct reduction {
	const char *name;
	const char *combine; /* an element-wise function, or for a place the comparison that wins */
	enum { TOTAL, AVERAGE, EXTREME, EXTREME_NUMBER, PLACE, TRUTH } kind;
	enum { ZERO, ONE, LOWEST, HIGHEST } identity;
} reductions[] = {
	{ "sum", "add", TOTAL, ZERO },
	{ "prod", "multiply", TOTAL, ONE },
	{ "mean", "add", AVERAGE, ZERO },
	{ "min", "minimum", EXTREME, HIGHEST },
	{ "max", "maximum", EXTREME, LOWEST },
	{ "argmin", "<", PLACE, HIGHEST },
	{ "argmax", ">", PLACE, LOWEST },
	{ "any", "logical_or", TRUTH, ZERO },
	{ "all", "logical_and", TRUTH, ONE },
	{ "nanmin", "fmin", EXTREME_NUMBER, HIGHEST },
	{ "nanmax", "fmax", EXTREME_NUMBER, LOWEST },
};

struct stage {
	uint64_t rows, length, parts, blocks;
	unsigned lanes, step;
};

enum scalar_type type_of_sum(enum scalar_type type)
{
	if (!scalar_is_integer(type))
		return type;
	return type_is_unsigned(type) && type != SCALAR_BOOL ? SCALAR_U64 : SCALAR_I64;
}

static enum scalar_type element_type(const struct reduction *reduction, enum scalar_type type)
{
	if (reduction->kind == AVERAGE && scalar_is_integer(type))
		return SCALAR_F64;
	return reduction->kind == TOTAL	  ? type_of_sum(type)
	       : reduction->kind == TRUTH ? SCALAR_BOOL
					  : type;
}

static void define_reduction(struct evaluation *evaluation, const struct reduction *reduction,
			     enum scalar_type type)
{
	bool is_lowest = reduction->identity == LOWEST;

	if (type_is_complex(type))
		pass_define(evaluation, "IDENTITY complex_%s(%d, 0)",
			    scalar_name(scalar_part(type)), reduction->identity == ONE);
	else if (reduction->identity <= ONE || (is_lowest && type_is_unsigned(type)))
		pass_define(evaluation, "IDENTITY %d", reduction->identity == ONE);
	else if (scalar_is_integer(type))
		pass_define(evaluation, "IDENTITY (T)%s%" PRIu64 "UL", is_lowest ? "~" : "",
			    scalar_largest(type));
	else if (reduction->kind == EXTREME_NUMBER)
		pass_define(evaluation, "IDENTITY F32_NAN");
	else
		pass_define(evaluation, "IDENTITY %sF32_INFINITY", is_lowest ? "-" : "");
	if (reduction->kind == PLACE)
		pass_define(evaluation, "BEATS %s", reduction->combine);
	else
		pass_define_function(evaluation, "COMBINE", reduction->combine, type);
	pass_define(evaluation, "DEPTH %d\n#define FINISH %s", DEPTH,
		    reduction->kind == PLACE	 ? "a.at"
		    : reduction->kind == AVERAGE ? "a / (T)total"
						 : "a");
}

static struct stage plan_stage(unsigned group, uint64_t rows, uint64_t length, bool is_abreast)
{
	unsigned abreast = is_abreast ? pass_lanes(rows * PASS_BATCH, MIN(NEIGHBOURS, group)) : 1;
	unsigned lanes = pass_lanes(length, group / abreast);

	/* Adding within a work-item costs less than adding across them. */
	while (lanes * abreast > NEIGHBOURS && length <= (uint64_t)lanes / 2 * DEPTH &&
	       rows >= PLENTY_OF_ITEMS / (lanes / 2))
		lanes /= 2;

	uint64_t parts = MAX(divide_up(length, (uint64_t)lanes * DEPTH), 1);
	return (struct stage){ rows,  length,
			       parts, divide_up(rows, group / lanes),
			       lanes, is_abreast ? group / lanes : 1 };
}

/* Returns the array that the stage writes. */
static struct stored *give_stage(struct evaluation *evaluation, const struct stage *stage,
				 uint64_t total, struct stored *result)
{
	const struct shape bytes = shape_of_list(stage->rows * stage->parts * LARGEST_PARTIAL);
	struct stored *out =
		stage->parts > 1 ? evaluation_add_array(evaluation, SCALAR_U8, &bytes) : result;
	const uint64_t sizes[] = { stage->rows,
				   stage->length,
				   stage->parts,
				   stage->blocks,
				   total,
				   __builtin_ctz(stage->lanes),
				   __builtin_ctz(stage->step) };

	pass_give_array(evaluation, out);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		pass_give_whole(evaluation, sizes[i]);
	return out;
}

/* The formula has the axes that stay before `split`. */
static bool add_stages(struct evaluation *evaluation, const struct reduction *reduction,
		       const struct formula *formula, unsigned split, struct stored *result)
{
	unsigned group = pass_group_size(evaluation), rank = formula->type.shape.rank;
	uint64_t rows = result->type.shape.count, total = formula->type.shape.count / rows;
	struct stage stage =
		plan_stage(group, rows, total, formula_reads_along(formula, rank, 0, split));

	pass_add(evaluation, reduce_source, "reduce", stage.parts * stage.blocks, PASS_BATCH);
	pass_define_types(evaluation, formula->type.scalar, result->type.scalar);
	define_reduction(evaluation, reduction, formula->type.scalar);

	struct stored *out = give_stage(evaluation, &stage, total, result);
	if (!pass_give_formula(evaluation, formula, split, NULL))
		return false;
	while (out != result) {
		struct stored *partials = out;

		stage = plan_stage(group, rows, stage.parts, false);
		pass_add_sibling(evaluation, "merge", stage.parts * stage.blocks);
		out = give_stage(evaluation, &stage, total, result);
		pass_give_array(evaluation, partials);
	}
	return true;
}

const struct formula *formula_reduce(struct evaluation *evaluation, const char *name,
				     const struct formula *formula, uint64_t axes, bool keeps_axes)
{
	const struct reduction *reduction = reductions;
	struct shape shape = SHAPE_SCALAR;
	unsigned split = 0;

	if (!formula)
		return NULL;
	while (strcmp(reduction->name, name) != 0)
		reduction++;
	if (type_is_complex(formula->type.scalar) && reduction->identity > ONE)
		return refuse_formula(evaluation, "complex numbers have no %s", name);
	for (unsigned axis = 0; axis < formula->type.shape.rank; axis++) {
		uint64_t size = formula->type.shape.sizes[axis];
		bool goes = axes >> axis & 1;

		if (goes && !size && reduction->identity > ONE)
			return refuse_formula(evaluation, "an empty array has no %s", name);
		if ((!goes || keeps_axes) &&
		    !shape_extend(&shape, goes ? 1 : size, evaluation->err))
			return NULL;
		split += !goes;
	}

	enum scalar_type type = element_type(reduction, formula->type.scalar);
	struct stored *result = evaluation_add_array(
		evaluation, reduction->kind == PLACE ? SCALAR_I64 : type, &shape);
	formula = formula_move_last(evaluation, formula_cast(evaluation, formula, type), axes);
	if (!formula || (shape.count && !add_stages(evaluation, reduction, formula, split, result)))
		return NULL;

	struct formula *reduced = formula_of_places(evaluation, &shape, result);
	if (reduction->kind == PLACE && shape.count)
		reduced->limit = formula->type.shape.count / shape.count;
	return reduced;
}

const struct formula *call_reduction(const struct call_site *call)
{
	uint64_t axes;
	const struct formula *formula = call_read_axes(call, 1, &axes);
	int64_t keeps_axes = false;

	if (!formula || !term_to_whole(call->evaluation, call->arguments[2], &keeps_axes))
		return NULL;
	return formula_reduce(call->evaluation, call->name, formula, axes, keeps_axes);
}
