#include "command/eval/evaluation.h"

#include "command/eval/pass.h"

#include <math.h>

/* These bound the kernel's text and the time of planning. */
#define MAX_OPERATIONS 1024
#define MAX_SCRAPS 8192

struct formula *formula_copy(struct evaluation *evaluation, const struct formula *formula)
{
	struct formula *copy = g_memdup2(formula, sizeof(*formula));

	g_ptr_array_add(evaluation->scraps, copy);
	return copy;
}

const struct formula *formula_of_number(struct evaluation *evaluation, struct quantity number)
{
	enum scalar_type type = number.kind == QUANTITY_WHOLE ? SCALAR_I64 : SCALAR_F64;

	return formula_copy(
		evaluation,
		&(struct formula){ FORMULA_NUMBER, { type, SHAPE_SCALAR }, true, number });
}

const struct formula *formula_of_whole(struct evaluation *evaluation, int64_t whole)
{
	return formula_of_number(evaluation, (struct quantity){ QUANTITY_WHOLE, .whole = whole });
}

const struct formula *formula_of_i64(struct evaluation *evaluation, int64_t whole)
{
	return formula_cast(evaluation, formula_of_whole(evaluation, whole), SCALAR_I64);
}

const struct formula *formula_of_complex(struct evaluation *evaluation, double real,
					 double imaginary)
{
	return formula_copy(evaluation, &(struct formula){ FORMULA_NUMBER,
							   { SCALAR_C128, SHAPE_SCALAR },
							   true,
							   { QUANTITY_REAL, .real = real },
							   imaginary });
}

bool device_takes(struct evaluation *evaluation, enum scalar_type type)
{
	return scalar_part(type) != SCALAR_F64 || evaluation->input->device->has_fp64 ||
	       fail(evaluation->err, EINVAL,
		    "this takes f64, which the device lacks: cast with f32(), or give dtype=f32");
}

struct formula *formula_of_places(struct evaluation *evaluation, const struct shape *shape,
				  struct stored *array)
{
	struct formula *formula = formula_copy(
		evaluation, &(struct formula){ array ? FORMULA_ELEMENT : FORMULA_PLACE,
					       { array ? array->type.scalar : SCALAR_I64, *shape },
					       .array = array });
	uint64_t stride = shape->count > 0;

	for (unsigned axis = shape->rank; axis--; stride *= shape->sizes[axis])
		formula->strides[axis] = (int64_t)stride;
	return formula;
}

struct stored *evaluation_add_array(struct evaluation *evaluation, enum scalar_type scalar,
				    const struct shape *shape)
{
	struct stored *array = g_new(struct stored, 1);

	*array = (struct stored){ evaluation->arrays->len, .type = { scalar, *shape } };
	g_ptr_array_add(evaluation->arrays, array);
	return array;
}

static bool set_result(struct evaluation *evaluation, const struct formula *formula)
{
	struct stored *array = formula_is_whole_array(formula) ? formula->array : NULL;

	if (array && !array->name && array->first_pass == evaluation->passes->len)
		array->type = formula->type;
	else
		array = formula_store_anew(evaluation, formula);
	evaluation->result = array;
	if (array)
		passes_trace_back(evaluation, array);
	return array != NULL;
}

bool formula_ask(struct evaluation *evaluation, const struct formula *formula, int64_t *answer)
{
	const GArray *answers = evaluation->input->answers;

	evaluation->is_repeatable = false;
	if (evaluation->questions < answers->len) {
		*answer = g_array_index(answers, int64_t, evaluation->questions++);
		return true;
	}
	evaluation->is_question = formula && set_result(evaluation, formula);
	return false;
}

bool formula_ask_total(struct evaluation *evaluation, const char *reduction,
		       const struct formula *formula, int64_t *answer)
{
	if (!formula)
		return false;
	if (evaluation->questions == evaluation->input->answers->len)
		formula = formula_reduce(evaluation, reduction, formula, UINT64_MAX, false);
	return formula_ask(evaluation, formula, answer);
}

bool formula_ask_largest(struct evaluation *evaluation, const struct formula *numbers,
			 int64_t lowest, int64_t *largest)
{
	const struct formula *operands[] = { numbers, formula_of_i64(evaluation, lowest), NULL };

	return formula_ask_total(
		evaluation, "max",
		formula_of_code(evaluation, "$0 < $1 ? I64_MAX : $0", SCALAR_I64, operands),
		largest);
}

static const struct formula *formula_of_buffer(struct evaluation *evaluation, const char *name)
{
	const struct evaluation_input *input = evaluation->input;
	struct array_type type;

	for (unsigned i = 0; i < evaluation->arrays->len; i++) {
		struct stored *array = evaluation->arrays->pdata[i];

		if (!g_strcmp0(array->name, name))
			return formula_of_places(evaluation, &array->type.shape, array);
	}
	if (!input->find_array(input->data, name, &type, evaluation->err))
		return NULL;

	struct stored *array = evaluation_add_array(evaluation, type.scalar, &type.shape);
	array->name = g_strdup(name);
	return formula_of_places(evaluation, &type.shape, array);
}

/* A buffer wins over a constant of its name. */
static const struct formula *formula_of_name(struct evaluation *evaluation, const char *name)
{
	static const struct {
		const char *name;
		double value;
	} constants[] = { { "pi", M_PI }, { "e", M_E }, { "inf", INFINITY }, { "nan", NAN } };

	if (!strcmp(name, "True") || !strcmp(name, "False"))
		return formula_cast(evaluation, formula_of_whole(evaluation, *name == 'T'),
				    SCALAR_BOOL);

	const struct formula *buffer = formula_of_buffer(evaluation, name);
	if (buffer || evaluation->err->code != ENOENT)
		return buffer;
	/* Such a buffer may yet be made. */
	evaluation->is_repeatable = false;
	for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
		if (!strcmp(name, constants[i].name))
			return formula_of_number(
				evaluation,
				(struct quantity){ QUANTITY_REAL, .real = constants[i].value });
	return NULL;
}

static const struct formula *formula_by_kind(struct evaluation *evaluation,
					     const struct expression *term)
{
	switch (term->kind) {
	case TERM_NUMBER:
		return formula_of_number(evaluation, term->number);
	case TERM_IMAGINARY:
		return formula_of_complex(evaluation, 0, quantity_as_real(term->number));
	case TERM_NAME:
		return formula_of_name(evaluation, term->text);
	case TERM_QUOTED:
		return formula_of_buffer(evaluation, term->text);
	case TERM_CALL:
	case TERM_OPERATOR:
		return formula_of_call(evaluation, term);
	case TERM_INDEX:
		return formula_of_subscript(evaluation, term);
	case TERM_LIST:
		return call_join(&(struct call_site){ evaluation, "stack", { term } });
	default:
		return refuse_formula(evaluation, "expected an array or a number");
	}
}

static const struct formula *formula_within_limits(struct evaluation *evaluation,
						   const struct expression *term)
{
	if (!expression_may_nest(evaluation->depth + 1, evaluation->err))
		return NULL;
	evaluation->depth++;

	const struct formula *formula = formula_by_kind(evaluation, term);
	evaluation->depth--;
	if (formula &&
	    (formula->operations > MAX_OPERATIONS || evaluation->scraps->len > MAX_SCRAPS)) {
		error_set(evaluation->err, E2BIG,
			  "it takes too many operations: compute it in two steps");
		return NULL;
	}
	return formula;
}

const struct formula *formula_of(struct evaluation *evaluation, const struct expression *term)
{
	/* An argument is planned once, however often a definition names it. */
	const struct formula *formula = g_hash_table_lookup(evaluation->arguments, term->original);

	if (!formula)
		formula = formula_within_limits(evaluation, term);
	if (term->original)
		g_hash_table_insert(evaluation->arguments, (void *)term->original, (void *)formula);
	if (!formula && !evaluation->has_blamed && !evaluation->is_question) {
		error_prefix(evaluation->err, "column %u, at '%.24s'", term->at + 1,
			     evaluation->input->text + term->at);
		evaluation->has_blamed = true;
	}
	return formula;
}

static void stored_destroy(void *data)
{
	struct stored *array = data;

	g_free(array->name);
	g_free(array);
}

struct evaluation *evaluation_plan(const struct evaluation_input *input,
				   const struct expression *expression, struct error *err)
{
	AUTO(evaluation) evaluation = g_rc_box_new(struct evaluation);
	g_autoptr(GPtrArray) scraps = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) arguments = g_hash_table_new(NULL, NULL);

	*evaluation = (struct evaluation){
		g_ptr_array_new_with_free_func(stored_destroy),
		g_ptr_array_new_with_free_func((GDestroyNotify)pass_destroy),
		.is_repeatable = true,
		.input = input,
		.err = err,
		.scraps = scraps,
		.arguments = arguments,
	};

	const struct formula *formula = formula_of(evaluation, expression);
	if (formula ? !set_result(evaluation, formula) : !evaluation->is_question)
		return NULL;
	return g_steal_pointer(&evaluation);
}

struct evaluation *evaluation_ref(struct evaluation *evaluation)
{
	return g_rc_box_acquire(evaluation);
}

static void evaluation_finish(void *data)
{
	struct evaluation *evaluation = data;

	g_ptr_array_unref(evaluation->arrays);
	g_ptr_array_unref(evaluation->passes);
}

void evaluation_unref(struct evaluation *evaluation)
{
	g_rc_box_release_full(evaluation, evaluation_finish);
}
