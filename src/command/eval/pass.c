#include "command/eval/pass.h"

#include "base/scalar.h"
#include "base/units.h"

#include <inttypes.h>

#define USUAL_GROUP_SIZE 256
/* With the kernel's own, they stay within the 4 KiB that CUDA takes. */
#define MAX_FORMULA_PARAMETERS 480

/* A place or an element, and the variable that holds it. */
struct access {
	const struct formula *formula;
	unsigned variable;
	int64_t strides[MAX_RANK]; /* along the writer's dimensions */
};

struct writer {
	struct evaluation *evaluation;
	const struct shape *shape;
	GArray *accesses;
	GString *parameters, *body;
	unsigned parameter_count, variable_count;
	bool needs_doubles;
	/* The shape's axes, with neighbours joined where every access allows it. */
	struct dimension {
		uint64_t size;
		bool is_last; /* of i or of j */
	} dimensions[MAX_RANK];
	unsigned rank;
};

static struct pass *last_pass(const struct evaluation *evaluation)
{
	return evaluation->passes->pdata[evaluation->passes->len - 1];
}

unsigned pass_group_size(const struct evaluation *evaluation)
{
	const struct device_info *device = evaluation->input->device;
	unsigned most = MIN(device->max_group, device->max_group_sizes[0]);

	return MIN(1U << (g_bit_storage(most) - 1), USUAL_GROUP_SIZE);
}

unsigned pass_lanes(uint64_t length, unsigned most)
{
	unsigned lanes = 1;

	while (lanes < most && (uint64_t)lanes * PASS_BATCH < length)
		lanes *= 2;
	return lanes;
}

static void add_pass(struct evaluation *evaluation, struct pass pass)
{
	pass.descriptor = g_string_sized_new(256);
	pass.made_arrays = g_ptr_array_new();
	g_ptr_array_add(evaluation->passes, g_memdup2(&pass, sizeof(pass)));
}

static void add_launch(struct evaluation *evaluation, struct pass pass, uint64_t groups)
{
	add_pass(evaluation, pass);
	g_string_append_printf(last_pass(evaluation)->descriptor, "groups=%" PRIu64 " local=%u",
			       groups, pass.group_size);
}

void pass_add_sized(struct evaluation *evaluation, const char *frame, const char *kernel,
		    uint64_t groups, unsigned group_size, unsigned batch)
{
	add_launch(evaluation, (struct pass){ g_string_sized_new(1024), frame, kernel, group_size },
		   groups);
	pass_define(evaluation, "FOR_%s\n#define GROUP_SIZE %u\n#define BATCH %u", kernel,
		    group_size, batch);
}

void pass_add(struct evaluation *evaluation, const char *frame, const char *kernel, uint64_t groups,
	      unsigned batch)
{
	pass_add_sized(evaluation, frame, kernel, groups, pass_group_size(evaluation), batch);
}

void pass_add_sibling(struct evaluation *evaluation, const char *kernel, uint64_t groups)
{
	const struct pass *last = last_pass(evaluation);

	add_launch(evaluation,
		   (struct pass){ g_string_new(last->form->str), last->frame, kernel,
				  last->group_size },
		   groups);
}

static void note_use(const struct evaluation *evaluation, struct stored *array, bool gathers)
{
	array->last_pass = evaluation->passes->len;
	if (!array->first_pass)
		array->first_pass = array->last_pass;
	if (gathers)
		array->last_gather = array->last_pass;
	if (!array->name)
		g_ptr_array_add(last_pass(evaluation)->made_arrays, array);
}

void pass_add_routine(struct evaluation *evaluation, const struct routine *routine,
		      struct stored *out, struct stored *first, struct stored *second)
{
	struct stored *arrays[ROUTINE_ARRAYS] = { out, first, second };

	add_pass(evaluation, (struct pass){ .routine = *routine });
	for (unsigned i = 0; i < ROUTINE_ARRAYS && arrays[i]; i++) {
		g_string_append_printf(last_pass(evaluation)->descriptor, " b%u",
				       arrays[i]->number);
		note_use(evaluation, arrays[i], true);
	}
}

void passes_trace_back(struct evaluation *evaluation, struct stored *result)
{
	result->feeds_result = true;
	for (unsigned index = evaluation->passes->len; index--;) {
		struct pass *pass = evaluation->passes->pdata[index];
		struct stored **arrays = (struct stored **)pass->made_arrays->pdata;

		for (unsigned i = 0; i < pass->made_arrays->len; i++)
			pass->feeds_result |= arrays[i]->feeds_result;
		for (unsigned i = 0; i < pass->made_arrays->len; i++)
			arrays[i]->feeds_result |= pass->feeds_result;
	}
}

void pass_destroy(struct pass *pass)
{
	g_ptr_array_unref(pass->made_arrays);
	if (pass->form)
		g_string_free(pass->form, TRUE);
	g_string_free(pass->descriptor, TRUE);
	g_free(pass);
}

void pass_define(struct evaluation *evaluation, const char *format, ...)
{
	GString *form = last_pass(evaluation)->form;
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(g_string_append(form, "#define "), format, arguments);
	va_end(arguments);
	g_string_append_c(form, '\n');
}

static const char *computing_name(enum scalar_type type)
{
	return scalar_name(type_for_computing(type));
}

/* Returns the code that makes $0, as it is stored, a number of the type $F. */
static const char *loading_code(enum scalar_type type)
{
	return type_is_small_float(type) ? "widen($0, FORMAT_$F)"
	       : type == SCALAR_BOOL	 ? "($0 != 0)"
					 : "$0";
}

/*
 * In code, $0 to $2 are the operands and $F is the type's name. $T is the type that it is computed
 * in, $W that widened to 32 bits or more, and $U the unsigned type of that width.
 */
static void code_append(GString *text, const char *code, enum scalar_type type,
			const char *const *operands)
{
	enum scalar_type narrow = type_is_unsigned(type) ? SCALAR_U32 : SCALAR_I32;
	enum scalar_type computed = type_for_computing(type);

	for (const char *mark; (mark = strchr(code, '$')); code = mark + 2) {
		g_string_append_len(text, code, mark - code);
		if (g_ascii_isdigit(mark[1]))
			g_string_append(text, operands[mark[1] - '0']);
		else if (mark[1] == 'U')
			g_string_append(text, scalar_size(type) == 8 ? "u64" : "u32");
		else if (mark[1] == 'W' && scalar_size(computed) < 4)
			g_string_append(text, scalar_name(narrow));
		else
			g_string_append(text, scalar_name(mark[1] == 'F' ? type : computed));
	}
	g_string_append(text, code);
}

void pass_define_types(struct evaluation *evaluation, enum scalar_type computed,
		       enum scalar_type stored)
{
	GString *form = last_pass(evaluation)->form;
	const char *const operands[] = { "x" };

	g_string_append_printf(form, "typedef %s T;\ntypedef %s STORED;\n#define LOAD(x) ",
			       computing_name(computed), scalar_name(type_for_storing(stored)));
	code_append(form, loading_code(stored), stored, operands);
	code_append(g_string_append(form, "\n#define STORE(x) (STORED)"),
		    type_is_small_float(stored) ? "narrow($0, FORMAT_$F)\n" : "($0)\n", stored,
		    operands);
}

void pass_define_function(struct evaluation *evaluation, const char *macro, const char *function,
			  enum scalar_type type)
{
	g_autoptr(GString) code = g_string_new(NULL);

	code_append(code, elementwise_code(elementwise_find(function), type), type,
		    (const char *[]){ "(a)", "(b)" });
	pass_define(evaluation, "%s (T)(%s)", macro, code->str);
}

static void give_number(struct evaluation *evaluation, enum scalar_type type, const void *value)
{
	char text[1 + SCALAR_TEXT_MAX] = " ";

	g_string_append_len(last_pass(evaluation)->descriptor, text,
			    scalar_format(type, value, text + 1) - text);
}

void pass_give_whole(struct evaluation *evaluation, uint64_t whole)
{
	give_number(evaluation, SCALAR_I64, &whole);
}

static void give_array(struct evaluation *evaluation, struct stored *array, bool gathers)
{
	GString *descriptor = last_pass(evaluation)->descriptor;

	if (!array || !array->type.shape.count) {
		g_string_append(descriptor, " null");
		return;
	}
	g_string_append_printf(descriptor, " any:b%u", array->number);
	note_use(evaluation, array, gathers);
}

void pass_give_array(struct evaluation *evaluation, struct stored *array)
{
	give_array(evaluation, array, true);
}

/* The caller gives its argument. Returns its number. */
static unsigned add_parameter(struct writer *writer, const char *type, bool is_pointer)
{
	g_string_append_printf(writer->parameters,
			       is_pointer ? ", GLOBAL const %s *p%u" : ", %s p%u", type,
			       writer->parameter_count);
	return writer->parameter_count++;
}

static unsigned add_whole(struct writer *writer, int64_t whole)
{
	pass_give_whole(writer->evaluation, whole);
	return add_parameter(writer, "i64", false);
}

static struct access *access_at(const struct writer *writer, unsigned index)
{
	return &g_array_index(writer->accesses, struct access, index);
}

static const struct access *find_access(const struct writer *writer, const struct formula *formula)
{
	unsigned rank = writer->shape->rank;

	for (unsigned i = 0; i < writer->accesses->len; i++) {
		const struct formula *known = access_at(writer, i)->formula;
		bool is_same = known->array == formula->array && known->offset == formula->offset;

		for (unsigned axis = 0; is_same && axis < rank; axis++)
			is_same = formula_stride(known, rank, axis) ==
				  formula_stride(formula, rank, axis);
		if (is_same)
			return access_at(writer, i);
	}
	return NULL;
}

static void collect_accesses(struct writer *writer, const struct formula *formula)
{
	writer->needs_doubles |= scalar_part(formula->type.scalar) == SCALAR_F64;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++)
		collect_accesses(writer, formula->operands[i]);
	if ((formula->kind == FORMULA_PLACE || formula->kind == FORMULA_ELEMENT) &&
	    !find_access(writer, formula)) {
		g_array_set_size(writer->accesses, writer->accesses->len + 1);
		access_at(writer, writer->accesses->len - 1)->formula = formula;
	}
}

static bool can_join(const struct writer *writer, unsigned axis)
{
	for (unsigned i = 0; i < writer->accesses->len; i++) {
		const struct access *access = access_at(writer, i);

		if (access->strides[writer->rank - 1] !=
		    formula_stride(access->formula, writer->shape->rank, axis) *
			    (int64_t)writer->shape->sizes[axis])
			return false;
	}
	return true;
}

static void add_dimensions(struct writer *writer, unsigned start, unsigned end)
{
	unsigned first = writer->rank;

	for (unsigned axis = start; axis < end; axis++) {
		uint64_t size = writer->shape->sizes[axis];

		if (size == 1 && (writer->rank > first || axis < end - 1))
			continue;
		if (writer->rank == first || !can_join(writer, axis))
			writer->dimensions[writer->rank++] = (struct dimension){ 1 };
		writer->dimensions[writer->rank - 1].size *= size;
		for (unsigned i = 0; i < writer->accesses->len; i++) {
			struct access *access = access_at(writer, i);

			/* One element shares the kernel of many. */
			access->strides[writer->rank - 1] =
				size == 1 ? access->formula->type.shape.rank > 0
					  : formula_stride(access->formula, writer->shape->rank,
							   axis);
		}
	}
	if (writer->rank > first)
		writer->dimensions[writer->rank - 1].is_last = true;
}

/*
 * A device has no instruction that divides. With a factor just above 2^(63 + shift) / divisor, the
 * high half of a product is exact for every count below 2^63.
 */
static void write_quotient(struct writer *writer, char counter, uint64_t divisor)
{
	unsigned shift = divisor > 1 ? g_bit_storage(divisor - 1) : 0;
	uint64_t factor = (uint64_t)(((__uint128_t)1 << (63 + shift)) / MAX(divisor, 1)) + 1;
	unsigned parameter = add_whole(writer, (int64_t)factor);

	g_string_append_printf(writer->body, "\t%c = QUOTIENT(%c, p%u, p%u);\n", counter, counter,
			       parameter, add_whole(writer, shift));
}

/* Splits the counter into an index for each of the dimensions that the axes come to. */
static void write_indices(struct writer *writer, char counter, unsigned start, unsigned end)
{
	unsigned first = writer->rank;

	add_dimensions(writer, start, end);
	if (writer->rank == first)
		return;
	for (unsigned at = writer->rank - 1; at > first; at--) {
		uint64_t size = writer->dimensions[at].size;

		g_string_append_printf(writer->body, "\ti64 i%u = %c;\n", at, counter);
		write_quotient(writer, counter, size);
		g_string_append_printf(writer->body, "\ti%u -= %c * p%u;\n", at, counter,
				       add_whole(writer, (int64_t)size));
	}
	g_string_append_printf(writer->body, "\ti64 i%u = %c;\n", first, counter);
}

static unsigned start_variable(struct writer *writer, enum scalar_type type)
{
	g_string_append_printf(writer->body, "\t%s v%u = ", computing_name(type),
			       writer->variable_count);
	return writer->variable_count++;
}

static unsigned write_load(struct writer *writer, enum scalar_type type, const char *stored)
{
	unsigned variable = start_variable(writer, type);

	code_append(writer->body, loading_code(type), type, (const char *[]){ stored });
	g_string_append(writer->body, ";\n");
	return variable;
}

static void write_access(struct writer *writer, struct access *access, const struct stored *written)
{
	const struct formula *formula = access->formula;
	enum scalar_type type = formula->type.scalar;
	g_autoptr(GString) place = g_string_sized_new(64);

	if (formula->array) {
		bool is_in_step = written && !formula->offset && formula_is_contiguous(formula) &&
				  formula->type.shape.count == written->type.shape.count &&
				  scalar_size(type) == scalar_size(written->type.scalar);

		give_array(writer->evaluation, formula->array, !is_in_step);
		g_string_append_printf(
			place, "p%u[",
			add_parameter(writer, scalar_name(type_for_storing(type)), true));
	}
	g_string_append_printf(place, "p%u", add_whole(writer, formula->offset));
	for (unsigned at = 0; at < writer->rank; at++)
		if (access->strides[at] == 1 && writer->dimensions[at].is_last)
			g_string_append_printf(place, " + i%u", at);
		else if (access->strides[at])
			g_string_append_printf(place, " + i%u * p%u", at,
					       add_whole(writer, access->strides[at]));
	g_string_append(place, formula->array ? "]" : "");
	access->variable = write_load(writer, type, place->str);
}

/* `type` is f32 or f64. */
static unsigned add_real(struct writer *writer, enum scalar_type type, double real)
{
	give_number(writer->evaluation, type,
		    type == SCALAR_F32 ? (void *)&(float){ (float)real } : &real);
	return add_parameter(writer, scalar_name(type), false);
}

static unsigned write_number(struct writer *writer, const struct formula *formula)
{
	enum scalar_type type = formula->type.scalar, part = scalar_part(type);
	unsigned variable = start_variable(writer, type);

	if (scalar_is_integer(type)) {
		pass_give_whole(writer->evaluation, formula->number.whole);
		g_string_append_printf(writer->body, "p%u;\n",
				       add_parameter(writer, computing_name(type), false));
		return variable;
	}

	unsigned real = add_real(writer, part, formula->number.real);
	if (type == part)
		g_string_append_printf(writer->body, "p%u;\n", real);
	else
		g_string_append_printf(writer->body, "complex_%s(p%u, p%u);\n", scalar_name(part),
				       real, add_real(writer, part, formula->imaginary));
	return variable;
}

/* `place` names the variable that holds the place. */
static unsigned write_gather(struct writer *writer, const struct formula *formula,
			     const char *place)
{
	enum scalar_type type = formula->type.scalar;
	g_autofree char *element = g_strdup_printf(
		"p%u[%s]", add_parameter(writer, scalar_name(type_for_storing(type)), true), place);

	give_array(writer->evaluation, formula->array, true);
	return write_load(writer, type, element);
}

/* Returns the number of the variable that holds it. */
static unsigned write_formula(struct writer *writer, const struct formula *formula)
{
	enum scalar_type type = formula->type.scalar, operand_type = type;
	char names[MAX_OPERANDS][16];
	const char *const operands[] = { names[0], names[1], names[2] };

	if (formula->kind == FORMULA_NUMBER)
		return write_number(writer, formula);
	if (formula->kind == FORMULA_PLACE || formula->kind == FORMULA_ELEMENT)
		return find_access(writer, formula)->variable;
	for (unsigned i = 0; i < MAX_OPERANDS && formula->operands[i]; i++) {
		g_snprintf(names[i], sizeof(names[i]), "v%u",
			   write_formula(writer, formula->operands[i]));
		operand_type = formula->operands[i]->type.scalar;
	}
	if (formula->kind == FORMULA_GATHER)
		return write_gather(writer, formula, names[0]);

	/* A small float is rounded after each step, as if it had been stored. */
	bool is_small = type_is_small_float(type);
	unsigned variable = start_variable(writer, type);
	code_append(writer->body, is_small ? "widen(narrow((f32)(" : "($T)(", type, operands);
	code_append(writer->body, formula->code, operand_type, operands);
	code_append(writer->body, is_small ? "), FORMAT_$F), FORMAT_$F);\n" : ");\n", type,
		    operands);
	return variable;
}

bool pass_give_formula(struct evaluation *evaluation, const struct formula *formula, unsigned split,
		       const struct stored *written)
{
	g_autoptr(GArray) accesses = g_array_new(FALSE, TRUE, sizeof(struct access));
	g_autoptr(GString) parameters = g_string_sized_new(256), body = g_string_sized_new(512);
	struct writer writer = { evaluation, &formula->type.shape, accesses, parameters, body };
	GString *form = last_pass(evaluation)->form;

	collect_accesses(&writer, formula);
	if (writer.needs_doubles && !device_takes(evaluation, SCALAR_F64))
		return false;
	write_indices(&writer, 'i', 0, split);
	write_indices(&writer, 'j', split, writer.shape->rank);
	for (unsigned i = 0; i < accesses->len; i++)
		write_access(&writer, access_at(&writer, i), written);

	unsigned result = write_formula(&writer, formula);
	g_string_append_printf(
		form,
		"#define PARAMETERS %s\n"
		"FUNCTION %s value_at(i64 i, i64 j PARAMETERS)\n{\n%s\treturn v%u;\n}\n"
		"#define VALUE(i, j) value_at(i, j",
		parameters->str, computing_name(formula->type.scalar), body->str, result);
	for (unsigned i = 0; i < writer.parameter_count; i++)
		g_string_append_printf(form, ", p%u", i);
	g_string_append(form, ")\n");
	return writer.parameter_count <= MAX_FORMULA_PARAMETERS ||
	       fail(evaluation->err, E2BIG,
		    "its kernel would need more than %d parameters: compute it in two steps",
		    MAX_FORMULA_PARAMETERS);
}
