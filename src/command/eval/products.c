/* Matrix products. A library computes those of floats, and a fused sum those that it does not take.
 */
#include "command/eval/pass.h"
#include "command/eval/view.h"

#include <string.h>

/* A library may add the terms of a sum one by one, so a long sum is cut into pieces of so many. */
#define SHORTEST_PIECE 4096
#define FEWEST_PIECES 4

static uint64_t bit(unsigned axis)
{
	return UINT64_C(1) << axis;
}

static uint64_t from_end(const struct formula *formula, unsigned distance)
{
	return size_from_end(&formula->type.shape, distance);
}

/* The axes before a matrix's own two. */
static struct shape batch_shape(const struct formula *formula)
{
	struct shape shape = formula->type.shape;

	shape.rank -= 2;
	shape.count = count_along(&shape, UINT64_MAX);
	return shape;
}

static bool add_matrix_axes(struct shape *shape, uint64_t rows, uint64_t columns, struct error *err)
{
	return shape_extend(shape, rows, err) && shape_extend(shape, columns, err);
}

static const struct formula *sum_products(struct evaluation *evaluation, const struct formula *a,
					  const struct formula *b)
{
	enum scalar_type type = a->type.scalar;

	/* The products of small floats are not rounded before they are added. */
	if (type_is_small_float(type)) {
		a = formula_cast(evaluation, a, SCALAR_F32);
		b = formula_cast(evaluation, b, SCALAR_F32);
	}

	const struct formula *terms = formula_apply(
		evaluation, "multiply", formula_add_axes(evaluation, a, a->type.shape.rank, 1),
		formula_add_axes(evaluation, b, b->type.shape.rank - 2, 1), NULL);
	return terms ? formula_reduce(evaluation, type == SCALAR_BOOL ? "any" : "sum", terms,
				      bit(terms->type.shape.rank - 2), false)
		     : NULL;
}

/* Returns an array that has it in a form that the library reads. */
static struct stored *store_factor(struct evaluation *evaluation, const struct formula *formula,
				   struct shape batches, struct factor *factor)
{
	factor->is_shared = batch_shape(formula).count == 1;
	if (!factor->is_shared)
		formula = add_matrix_axes(&batches, from_end(formula, 2), from_end(formula, 1),
					  evaluation->err)
				  ? formula_broadcast(evaluation, formula, &batches)
				  : NULL;
	if (!formula)
		return NULL;

	const struct formula *turned =
		formula_move_last(evaluation, formula, bit(formula->type.shape.rank - 2));
	factor->is_transposed = !formula_is_whole_array(formula) && formula_is_whole_array(turned);
	return formula_store(evaluation, factor->is_transposed ? turned : formula);
}

static const struct formula *call_library(struct evaluation *evaluation, const struct formula *a,
					  const struct formula *b, const struct shape *batches,
					  const struct shape *shape)
{
	uint32_t types = evaluation->input->device->product_types;
	enum scalar_type type =
		types >> a->type.scalar & 1 ? a->type.scalar : type_for_computing(a->type.scalar);
	struct routine routine = { ROUTINE_PRODUCT, type,
				   .sizes = { from_end(a, 2), from_end(b, 1), from_end(a, 1) },
				   batches->count };
	struct stored *first, *second;

	if (!types)
		return refuse_formula(evaluation, "no library multiplies matrices on this device: "
						  "use the GPU's OpenCL device");
	if (batches->count > INT32_MAX || routine.sizes[0] > INT32_MAX ||
	    routine.sizes[1] > INT32_MAX || routine.sizes[2] > INT32_MAX)
		return refuse_formula(evaluation, "a product's sizes must be below 2^31");
	if (!device_takes(evaluation, type) ||
	    !(first = store_factor(evaluation, formula_cast(evaluation, a, type), *batches,
				   &routine.factors[0])) ||
	    !(second = store_factor(evaluation, formula_cast(evaluation, b, type), *batches,
				    &routine.factors[1])))
		return NULL;
	/* Matrices that lie one below the other, times the same one, are one tall product. */
	if (routine.factors[1].is_shared && !routine.factors[0].is_transposed &&
	    routine.sizes[0] * routine.batches <= INT32_MAX) {
		routine.sizes[0] *= routine.batches;
		routine.batches = 1;
	}

	struct stored *out = evaluation_add_array(evaluation, type, shape);
	pass_add_routine(evaluation, &routine, out, first, second);
	return formula_of_places(evaluation, shape, out);
}

static const struct formula *multiply_matrices(struct evaluation *evaluation,
					       const struct formula *a, const struct formula *b);

/* Stacks the whole pieces into which one of the matrix's axes is cut. */
static const struct formula *stack_pieces(struct evaluation *evaluation,
					  const struct formula *formula, unsigned distance,
					  uint64_t piece)
{
	const struct shape *shape = &formula->type.shape;
	struct view view = { SHAPE_SCALAR, shape->rank };
	unsigned cut = shape->rank - distance, axis = 0;
	bool fits = view_keep_axes(&view, shape, &axis, shape->rank - 2, evaluation->err) &&
		    view_add_axis(&view, shape->sizes[cut] / piece, cut, (int64_t)piece,
				  evaluation->err);

	for (; fits && axis < shape->rank; axis++)
		fits = view_add_axis(&view, axis == cut ? piece : shape->sizes[axis], axis, 1,
				     evaluation->err);
	return fits ? view_apply(evaluation, formula, &view) : NULL;
}

static const struct formula *multiply_in_pieces(struct evaluation *evaluation,
						const struct formula *a, const struct formula *b,
						uint64_t piece)
{
	uint64_t terms = from_end(a, 1);
	const struct slice rest = { (int64_t)(terms - terms % piece), terms % piece, 1 };
	const struct formula *left = stack_pieces(evaluation, a, 1, piece);
	const struct formula *right = left ? stack_pieces(evaluation, b, 2, piece) : NULL;
	const struct formula *pieces = right ? multiply_matrices(evaluation, left, right) : NULL;
	const struct formula *sum = pieces ? formula_reduce(evaluation, "sum", pieces,
							    bit(pieces->type.shape.rank - 3), false)
					   : NULL;

	if (!sum || !rest.count)
		return sum;
	left = formula_slice(evaluation, a, a->type.shape.rank - 1, rest);
	right = formula_slice(evaluation, b, b->type.shape.rank - 2, rest);
	return formula_apply(evaluation, "add", sum, multiply_matrices(evaluation, left, right),
			     NULL);
}

/* Both have the same type, and at least two dimensions. */
static const struct formula *multiply_matrices(struct evaluation *evaluation,
					       const struct formula *a, const struct formula *b)
{
	struct shape batches = batch_shape(a), others = batch_shape(b), shape;
	uint64_t rows = from_end(a, 2), columns = from_end(b, 1), terms = from_end(a, 1);

	if (!shapes_broadcast(&batches, &others, evaluation->err))
		return NULL;
	shape = batches;
	if (!add_matrix_axes(&shape, rows, columns, evaluation->err))
		return NULL;

	/* With a vector, memory is the limit, and the sum can take in what feeds it. */
	bool is_summed = scalar_is_integer(a->type.scalar) || rows == 1 || columns == 1 ||
			 terms <= 1 || !shape.count;
	/* The pieces' products take less memory than either factor. */
	uint64_t piece = MAX(SHORTEST_PIECE, MAX(rows, columns));
	enum scalar_type type = a->type.scalar, wide = type_for_computing(type);
	const struct formula *product;

	if (is_summed)
		product = sum_products(evaluation, a, b);
	else if (evaluation->input->device->splits_products || terms / piece < FEWEST_PIECES)
		product = call_library(evaluation, a, b, &batches, &shape);
	else
		product = multiply_in_pieces(evaluation, formula_cast(evaluation, a, wide),
					     formula_cast(evaluation, b, wide), piece);
	return formula_cast(evaluation, product, type);
}

const struct formula *call_matmul(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *a = formula_of(evaluation, call->arguments[0]);
	const struct formula *b = a ? formula_of(evaluation, call->arguments[1]) : NULL;

	if (!b)
		return NULL;

	const struct shape *left = &a->type.shape, *right = &b->type.shape;
	bool is_dot = !strcmp(call->name, "dot");
	if (!left->rank || !right->rank)
		return is_dot ? formula_apply(evaluation, "multiply",
					      formula_cast(evaluation, a, a->type.scalar),
					      formula_cast(evaluation, b, b->type.scalar), NULL)
			      : refuse_formula(evaluation, "@ takes no single numbers: use *");
	if (is_dot && left->rank > 1 && right->rank > 2)
		return refuse_formula(evaluation, "dot takes no stack of matrices on its right: "
						  "see whether @ does what you want");
	if (from_end(a, 1) != from_end(b, MIN(right->rank, 2))) {
		refuse_shapes("multiply", left, right, evaluation->err);
		return NULL;
	}

	/* A vector counts as one row on the left and as one column on the right, and loses that
	 * axis again. */
	enum scalar_type type = types_promote(a->type.scalar, b->type.scalar);
	a = formula_cast(evaluation, formula_add_axes(evaluation, a, 0, left->rank == 1), type);
	b = formula_cast(evaluation, formula_add_axes(evaluation, b, 1, right->rank == 1), type);

	const struct formula *product = multiply_matrices(evaluation, a, b);
	if (!product || (left->rank > 1 && right->rank > 1))
		return product;

	struct shape shape = batch_shape(product);
	return (left->rank == 1 || shape_extend(&shape, from_end(a, 2), evaluation->err)) &&
			       (right->rank == 1 ||
				shape_extend(&shape, from_end(b, 1), evaluation->err))
		       ? formula_reshape(evaluation, product, &shape)
		       : NULL;
}
