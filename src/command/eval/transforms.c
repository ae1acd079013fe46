/*
 * Fourier transforms, which a library computes. The functions here work along a formula's last
 * axes, to which those that the user names are moved.
 */
#include "base/units.h"
#include "command/eval/kernel_sources.h"
#include "command/eval/pass.h"

#include <string.h>

struct transform {
	struct evaluation *evaluation;
	bool is_inverse, is_real;
	uint64_t axes;
	unsigned rank;
	uint64_t sizes[MAX_FFT_RANK];
	enum scalar_type type; /* complex */
};

/* Of the last axis. */
static uint64_t length_of(const struct formula *formula)
{
	return size_from_end(&formula->type.shape, 1);
}

static bool with_length(struct evaluation *evaluation, const struct formula *formula,
			uint64_t length, struct shape *shape)
{
	const struct shape *old = &formula->type.shape;

	*shape = SHAPE_SCALAR;
	for (unsigned axis = 0; axis < old->rank; axis++)
		if (!shape_extend(shape, axis + 1 < old->rank ? old->sizes[axis] : length,
				  evaluation->err))
			return false;
	return true;
}

/* Cuts the last axis, or fills it up with zeros. */
static const struct formula *resize(struct evaluation *evaluation, const struct formula *formula,
				    uint64_t length)
{
	struct shape shape;

	if (!formula || length <= length_of(formula))
		return formula_shorten(evaluation, formula, length);
	if (!with_length(evaluation, formula, length, &shape))
		return NULL;

	struct stored *array = evaluation_add_array(evaluation, formula->type.scalar, &shape);
	if (shape.count) {
		pass_add(evaluation, pad_source, "pad",
			 divide_up(shape.count, pass_group_size(evaluation)), 1);
		pass_define_types(evaluation, formula->type.scalar, formula->type.scalar);
		pass_give_array(evaluation, array);
		pass_give_whole(evaluation, shape.count);
		pass_give_whole(evaluation, length);
		pass_give_whole(evaluation, length_of(formula));
		if (!pass_give_formula(evaluation, formula, shape.rank - 1, NULL))
			return NULL;
	}
	return formula_of_places(evaluation, &shape, array);
}

/* Gives each axis the size that the transform reads. */
static const struct formula *fit(const struct transform *transform, const struct formula *formula)
{
	for (unsigned i = 0; formula && i < transform->rank; i++) {
		bool is_half =
			transform->is_inverse && transform->is_real && i + 1 == transform->rank;
		uint64_t axis = UINT64_C(1) << (formula->type.shape.rank - transform->rank + i);

		formula = formula_move_last(transform->evaluation, formula, axis);
		formula = resize(transform->evaluation, formula,
				 is_half ? transform->sizes[i] / 2 + 1 : transform->sizes[i]);
		formula = formula_move_back(transform->evaluation, formula, axis);
	}
	return formula;
}

/* Transforms the last `rank` axes, which have these sizes where they are real or whole. */
static const struct formula *call_library(const struct transform *transform, enum routine_kind kind,
					  const struct formula *formula, const uint64_t *sizes,
					  unsigned rank)
{
	struct evaluation *evaluation = transform->evaluation;
	struct routine routine = { kind, transform->type, .batches = 1 };
	uint64_t length = kind == ROUTINE_REAL_FFT ? sizes[rank - 1] / 2 + 1 : sizes[rank - 1];
	struct shape shape;

	for (unsigned i = 0; i < rank; i++)
		if (sizes[i] > 1)
			routine.sizes[routine.rank++] = sizes[i];
	if (!formula || !routine.rank)
		return formula;
	if (!with_length(evaluation, formula, length, &shape))
		return NULL;
	for (unsigned axis = 0; axis < shape.rank - rank; axis++)
		routine.batches *= shape.sizes[axis];

	struct stored *in = formula_store(evaluation, formula);
	struct stored *out = evaluation_add_array(
		evaluation,
		kind == ROUTINE_INVERSE_REAL_FFT ? scalar_part(transform->type) : transform->type,
		&shape);
	if (in && shape.count)
		pass_add_routine(evaluation, &routine, out, in, NULL);
	return in ? formula_of_places(evaluation, &shape, out) : NULL;
}

static bool library_takes_reals(const struct transform *transform)
{
	return transform->evaluation->input->device->has_real_fft &&
	       transform->sizes[transform->rank - 1] > 1;
}

static const struct formula *transform_reals(const struct transform *transform,
					     const struct formula *formula)
{
	struct evaluation *evaluation = transform->evaluation;
	bool is_direct = library_takes_reals(transform);

	formula = formula_cast(evaluation, formula,
			       is_direct ? scalar_part(transform->type) : transform->type);
	formula = call_library(transform, is_direct ? ROUTINE_REAL_FFT : ROUTINE_FFT, formula,
			       transform->sizes, transform->rank);
	return formula_shorten(evaluation, formula, transform->sizes[transform->rank - 1] / 2 + 1);
}

/*
 * From half a spectrum along the last axis. Its first number, and an even one's last, have no
 * mirror image, and only their real parts count. For a complex transform, the others stand for two.
 */
static const struct formula *restore_reals(const struct transform *transform,
					   const struct formula *half)
{
	struct evaluation *evaluation = transform->evaluation;
	const uint64_t *length = &transform->sizes[transform->rank - 1];
	const struct shape places = shape_of_list(length_of(half));
	bool is_direct = library_takes_reals(transform);

	half = formula_of_code(
		evaluation,
		is_direct ? "$0 && 2 * $0 != $1 ? $2 : ($2 + conj_$T($2)) / 2"
			  : "$0 && 2 * $0 != $1 ? $2 + $2 : $2",
		transform->type,
		(const struct formula *[]){
			formula_of_places(evaluation, &places, NULL),
			formula_cast(evaluation, formula_of_whole(evaluation, (int64_t)*length),
				     SCALAR_I64),
			half });
	if (is_direct)
		return call_library(transform, ROUTINE_INVERSE_REAL_FFT, half, length, 1);
	return formula_apply(evaluation, "real",
			     call_library(transform, ROUTINE_INVERSE_FFT,
					  resize(evaluation, half, *length), length, 1),
			     NULL, NULL);
}

static const struct formula *invert(const struct transform *transform,
				    const struct formula *formula)
{
	struct evaluation *evaluation = transform->evaluation;
	unsigned rank = transform->rank;
	int64_t points = 1;

	formula = formula_cast(evaluation, formula, transform->type);
	if (transform->is_real && rank > 1) {
		/* The halved axis waits its turn before the others. */
		uint64_t others = ((UINT64_C(1) << (rank - 1)) - 1)
				  << (formula->type.shape.rank - rank);

		formula = formula_move_last(evaluation, formula, others);
		formula = call_library(transform, ROUTINE_INVERSE_FFT, formula, transform->sizes,
				       rank - 1);
		formula = formula_move_back(evaluation, formula, others);
	}
	if (formula)
		formula = transform->is_real ? restore_reals(transform, formula)
					     : call_library(transform, ROUTINE_INVERSE_FFT, formula,
							    transform->sizes, rank);
	for (unsigned i = 0; i < rank; i++)
		points *= (int64_t)transform->sizes[i];

	const struct formula *divisor = formula_cast(
		evaluation, formula_of_whole(evaluation, points), scalar_part(transform->type));
	return formula ? formula_of_code(evaluation, "$0 / $1", formula->type.scalar,
					 (const struct formula *[]){ formula, divisor, NULL })
		       : NULL;
}

/* The sizes go with the axes in their order, and the last is the one that a real transform halves.
 */
static bool are_ascending(struct evaluation *evaluation, const struct expression *axes,
			  unsigned rank)
{
	unsigned last = 0, axis;

	for (const struct expression *item = term_first_item(axes); item;
	     item = term_next_item(axes, item), last = axis)
		if (!term_to_axis(evaluation, item, rank, &axis) || axis < last)
			return fail(evaluation->err, EINVAL, "give the axes in ascending order");
	return true;
}

static bool read_axes(const struct call_site *call, const struct shape *shape,
		      struct transform *transform)
{
	struct evaluation *evaluation = call->evaluation;
	const struct expression *axes = call->arguments[2];
	bool has_sizes = !term_is_none(call->arguments[1]);
	struct shape sizes = SHAPE_SCALAR;
	char suffix = call->name[strlen(call->name) - 1];

	if (!term_to_shape(evaluation, call->arguments[1], &sizes))
		return false;

	unsigned usual = suffix == '2'	 ? 2
			 : suffix != 'n' ? 1
			 : has_sizes	 ? sizes.rank
					 : shape->rank;
	if (term_is_none(axes) && usual <= shape->rank)
		transform->axes = ((UINT64_C(1) << usual) - 1) << (shape->rank - usual);
	if (!term_to_axes(evaluation, axes, shape->rank, &transform->axes) ||
	    (!term_is_none(axes) && (has_sizes || transform->is_real) &&
	     !are_ascending(evaluation, axes, shape->rank)))
		return false;

	unsigned count = __builtin_popcountll(transform->axes);
	if (!count || count > MAX_FFT_RANK || (has_sizes && sizes.rank != count))
		return fail(evaluation->err, EINVAL,
			    "expected one to %d of the array's %u axes, and a size for each or for "
			    "none",
			    MAX_FFT_RANK, shape->rank);
	for (unsigned axis = 0; axis < shape->rank; axis++) {
		if (!(transform->axes >> axis & 1))
			continue;

		bool is_half =
			transform->is_inverse && transform->is_real && transform->rank + 1 == count;
		uint64_t own = is_half ? 2 * (MAX(shape->sizes[axis], 1) - 1) : shape->sizes[axis];
		uint64_t size = has_sizes ? sizes.sizes[transform->rank] : own;
		if (!size)
			return fail(evaluation->err, EINVAL,
				    "a transform needs at least one point along axis %u", axis);
		transform->sizes[transform->rank++] = size;
	}
	return true;
}

const struct formula *call_fft(const struct call_site *call)
{
	struct evaluation *evaluation = call->evaluation;
	const struct formula *formula = formula_of(evaluation, call->arguments[0]);
	struct transform transform = { evaluation, *call->name == 'i',
				       strchr(call->name, 'r') != NULL };

	if (!formula || !read_axes(call, &formula->type.shape, &transform))
		return NULL;
	if (!evaluation->input->device->has_fft)
		return refuse_formula(
			evaluation,
			"no library computes FFTs on this device: use the GPU's OpenCL device");
	if (transform.is_real && !transform.is_inverse && type_is_complex(formula->type.scalar))
		return refuse_formula(evaluation, "%s takes real numbers", call->name);
	transform.type = type_as_complex(formula->type.scalar);
	formula = fit(&transform, formula_move_last(evaluation, formula, transform.axes));
	if (!formula || !device_takes(evaluation, transform.type))
		return NULL;
	if (transform.is_inverse)
		formula = invert(&transform, formula);
	else if (transform.is_real)
		formula = transform_reals(&transform, formula);
	else
		formula = call_library(&transform, ROUTINE_FFT,
				       formula_cast(evaluation, formula, transform.type),
				       transform.sizes, transform.rank);
	return formula_move_back(evaluation, formula, transform.axes);
}
