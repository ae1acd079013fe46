#include "model/signature.h"

struct signature *signature_create(const char *name, const char *symbol, unsigned parameter_count)
{
	struct signature *signature = g_new0(struct signature, 1);

	signature->name = g_utf8_make_valid(name, -1);
	signature->symbol = g_utf8_make_valid(symbol, -1);
	signature->parameter_count = parameter_count;
	signature->parameters = g_new0(struct parameter, parameter_count);
	for (unsigned i = 0; i < parameter_count; i++)
		parameter_set_names(&signature->parameters[i], "", "");
	return signature;
}

void signature_destroy(struct signature *signature)
{
	if (!signature)
		return;
	for (unsigned i = 0; i < signature->parameter_count; i++) {
		g_free(signature->parameters[i].name);
		g_free(signature->parameters[i].type_name);
	}
	g_free(signature->parameters);
	g_free(signature->name);
	g_free(signature->symbol);
	g_free(signature);
}

GPtrArray *signatures_create(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)signature_destroy);
}

GHashTable *signatures_index(const GPtrArray *signatures)
{
	GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < signatures->len; i++)
		g_hash_table_insert(index, ((struct signature *)signatures->pdata[i])->symbol,
				    signatures->pdata[i]);
	return index;
}

struct signature *signature_copy(const struct signature *signature)
{
	struct signature *copy = g_memdup2(signature, sizeof(*signature));

	copy->name = g_strdup(signature->name);
	copy->symbol = g_strdup(signature->symbol);
	copy->parameters = g_memdup2(signature->parameters,
				     signature->parameter_count * sizeof(struct parameter));
	for (unsigned i = 0; i < copy->parameter_count; i++) {
		copy->parameters[i].name = g_strdup(copy->parameters[i].name);
		copy->parameters[i].type_name = g_strdup(copy->parameters[i].type_name);
	}
	return copy;
}

void parameter_set_names(struct parameter *parameter, const char *name, const char *type_name)
{
	g_free(parameter->name);
	g_free(parameter->type_name);
	parameter->name = g_utf8_make_valid(name, -1);
	parameter->type_name = g_utf8_make_valid(type_name, -1);
}

static uint32_t number_size(enum scalar_type type, unsigned width)
{
	return scalar_size(type) * (width + (width == 3));
}

void parameter_set_number(struct parameter *parameter, enum scalar_type type, unsigned width)
{
	parameter->kind = PARAMETER_NUMBER;
	parameter->type = type;
	parameter->width = width;
	parameter->size = number_size(type, width);
}

void parameter_set_element(struct parameter *parameter, enum scalar_type type, unsigned width)
{
	parameter->element = (struct element){ number_size(type, width), width, type };
}

void parameter_append(GString *text, const struct parameter *parameter)
{
	g_string_append(text, *parameter->type_name ? parameter->type_name : "?");
	if (*parameter->name && text->str[text->len - 1] != '*')
		g_string_append_c(text, ' ');
	g_string_append(text, parameter->name);
}

void signature_append(GString *text, const struct signature *signature)
{
	g_string_append_printf(text, "%s(", signature->name);
	for (unsigned i = 0; i < signature->parameter_count; i++) {
		if (i)
			g_string_append(text, ", ");
		parameter_append(text, &signature->parameters[i]);
	}
	g_string_append_c(text, ')');
}

GVariant *signatures_pack(const GPtrArray *signatures)
{
	GVariantBuilder all;

	g_variant_builder_init(&all, G_VARIANT_TYPE(SIGNATURES_VARIANT));
	for (unsigned i = 0; i < signatures->len; i++) {
		const struct signature *signature = signatures->pdata[i];
		const uint32_t *group = signature->required_group;
		const struct kernel_limits *limits = &signature->limits;
		GVariantBuilder parameters;

		g_variant_builder_init(&parameters, G_VARIANT_TYPE("a" PARAMETER_VARIANT));
		for (unsigned j = 0; j < signature->parameter_count; j++) {
			const struct parameter *p = &signature->parameters[j];

			g_variant_builder_add(&parameters, PARAMETER_VARIANT, p->name, p->type_name,
					      p->kind, p->type, p->width, p->size, p->alignment,
					      p->read_only, p->element.size, p->element.width,
					      p->element.type, p->element.any_sign);
		}
		g_variant_builder_add(
			&all, &SIGNATURES_VARIANT[1], signature->name, signature->symbol, group[0],
			group[1], group[2], signature->traits, signature->max_teams,
			signature->max_threads, signature->removed, limits->max_group,
			limits->group_step, limits->suggested_group, limits->local_bytes,
			limits->registers, limits->private_bytes, &parameters);
	}
	return g_variant_builder_end(&all);
}

static bool unpack_parameter(GVariant *parameters, unsigned index, struct parameter *parameter)
{
	const char *name, *type_name;
	struct element *element = &parameter->element;
	uint32_t kind, type, element_type;
	gboolean read_only, any_sign;

	g_variant_get_child(parameters, index, "(&s&suuuuub(uuub))", &name, &type_name, &kind,
			    &type, &parameter->width, &parameter->size, &parameter->alignment,
			    &read_only, &element->size, &element->width, &element_type, &any_sign);
	parameter_set_names(parameter, name, type_name);
	parameter->kind = kind;
	parameter->type = type;
	parameter->read_only = read_only;
	element->type = element_type;
	element->any_sign = any_sign;
	return kind < PARAMETER_KIND_COUNT && element_type < SCALAR_TYPE_COUNT &&
	       (!any_sign || scalar_is_integer(element_type)) && type < SCALAR_TYPE_COUNT &&
	       parameter->width <= 16 && parameter->size <= UINT16_MAX &&
	       (kind != PARAMETER_INTEGER || scalar_is_integer(type));
}

GPtrArray *signatures_unpack(GVariant *variant)
{
	g_autoptr(GPtrArray) signatures = signatures_create();

	for (size_t i = 0; i < g_variant_n_children(variant); i++) {
		g_autoptr(GVariant) parameters = NULL;
		const char *name, *symbol;
		struct signature told = { 0 };
		struct kernel_limits *limits = &told.limits;
		uint32_t group[3];

		g_variant_get_child(variant, i, "(&s&s(uuu)uttt(uuutut)@a" PARAMETER_VARIANT ")",
				    &name, &symbol, &group[0], &group[1], &group[2], &told.traits,
				    &told.max_teams, &told.max_threads, &told.removed,
				    &limits->max_group, &limits->group_step,
				    &limits->suggested_group, &limits->local_bytes,
				    &limits->registers, &limits->private_bytes, &parameters);
		if (!*name || !limits->max_group ||
		    g_variant_n_children(parameters) > MAX_PARAMETERS)
			return NULL;

		struct signature *signature =
			signature_create(name, symbol, g_variant_n_children(parameters));
		g_ptr_array_add(signatures, signature);
		told.name = signature->name;
		told.symbol = signature->symbol;
		told.parameters = signature->parameters;
		told.parameter_count = signature->parameter_count;
		*signature = told;
		for (int axis = 0; axis < 3; axis++)
			signature->required_group[axis] = group[0] ? MAX(group[axis], 1) : 0;
		for (unsigned j = 0; j < signature->parameter_count; j++)
			if (!unpack_parameter(parameters, j, &signature->parameters[j]))
				return NULL;
	}
	return g_steal_pointer(&signatures);
}

static void global_destroy(void *data)
{
	struct global *global = data;

	g_free(global->name);
	g_free(global->symbol);
	g_free(global);
}

GPtrArray *globals_create(void)
{
	return g_ptr_array_new_with_free_func(global_destroy);
}

struct global *globals_add(GPtrArray *globals, const char *name, const char *symbol, uint64_t size,
			   bool constant)
{
	struct global global = { g_utf8_make_valid(name, -1), g_utf8_make_valid(symbol, -1), size,
				 constant };

	g_ptr_array_add(globals, g_memdup2(&global, sizeof(global)));
	return globals->pdata[globals->len - 1];
}

GVariant *globals_pack(const GPtrArray *globals)
{
	GVariantBuilder all;

	g_variant_builder_init(&all, G_VARIANT_TYPE(GLOBALS_VARIANT));
	for (unsigned i = 0; i < globals->len; i++) {
		const struct global *global = globals->pdata[i];

		g_variant_builder_add(&all, "(sstbbt)", global->name, global->symbol, global->size,
				      global->constant, global->unused, global->pointer_size);
	}
	return g_variant_builder_end(&all);
}

GPtrArray *globals_unpack(GVariant *variant)
{
	GPtrArray *globals = globals_create();

	for (size_t i = 0; i < g_variant_n_children(variant); i++) {
		const char *name, *symbol;
		uint64_t size, pointer_size;
		gboolean constant, unused;

		g_variant_get_child(variant, i, "(&s&stbbt)", &name, &symbol, &size, &constant,
				    &unused, &pointer_size);
		if (!*name || !size)
			continue;

		struct global *global = globals_add(globals, name, symbol, size, constant);
		global->unused = unused;
		global->pointer_size = pointer_size;
	}
	return globals;
}
