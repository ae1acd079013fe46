#include "program/signature.h"

#include "base/units.h"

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

void parameter_set_names(struct parameter *parameter, const char *name, const char *type_name)
{
	g_free(parameter->name);
	g_free(parameter->type_name);
	parameter->name = g_utf8_make_valid(name, -1);
	parameter->type_name = g_utf8_make_valid(type_name, -1);
}

void parameter_set_number(struct parameter *parameter, enum scalar_type type, unsigned width)
{
	parameter->kind = PARAMETER_NUMBER;
	parameter->type = type;
	parameter->width = width;
	parameter->size = scalar_size(type) * (width + (width == 3));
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
		GVariantBuilder parameters;

		g_variant_builder_init(&parameters, G_VARIANT_TYPE("a(ssuuuuub)"));
		for (unsigned j = 0; j < signature->parameter_count; j++) {
			const struct parameter *p = &signature->parameters[j];

			g_variant_builder_add(&parameters, "(ssuuuuub)", p->name, p->type_name,
					      p->kind, p->type, p->width, p->size, p->alignment,
					      p->read_only);
		}
		g_variant_builder_add(&all, "(ss(uuu)utba(ssuuuuub))", signature->name,
				      signature->symbol, group[0], group[1], group[2],
				      signature->max_group, signature->local_bytes,
				      signature->cuda_vectors, &parameters);
	}
	return g_variant_builder_end(&all);
}

static bool unpack_parameter(GVariant *parameters, unsigned index, struct parameter *parameter)
{
	const char *name, *type_name;
	uint32_t kind, type;
	gboolean read_only;

	g_variant_get_child(parameters, index, "(&s&suuuuub)", &name, &type_name, &kind, &type,
			    &parameter->width, &parameter->size, &parameter->alignment, &read_only);
	parameter_set_names(parameter, name, type_name);
	parameter->kind = kind;
	parameter->type = type;
	parameter->read_only = read_only;
	return kind < PARAMETER_KIND_COUNT && type < SCALAR_TYPE_COUNT && parameter->width <= 16 &&
	       parameter->size <= UINT16_MAX &&
	       (kind != PARAMETER_INTEGER ||
		(is_power_of_two(parameter->size) && parameter->size <= 8));
}

GPtrArray *signatures_unpack(GVariant *variant)
{
	g_autoptr(GPtrArray) signatures = signatures_create();

	for (size_t i = 0; i < g_variant_n_children(variant); i++) {
		g_autoptr(GVariant) parameters = NULL;
		const char *name, *symbol;
		uint32_t group[3], max_group;
		uint64_t local_bytes;
		gboolean cuda_vectors;

		g_variant_get_child(variant, i, "(&s&s(uuu)utb@a(ssuuuuub))", &name, &symbol,
				    &group[0], &group[1], &group[2], &max_group, &local_bytes,
				    &cuda_vectors, &parameters);
		if (!*name || !max_group || g_variant_n_children(parameters) > MAX_PARAMETERS)
			return NULL;

		struct signature *signature =
			signature_create(name, symbol, g_variant_n_children(parameters));
		g_ptr_array_add(signatures, signature);
		for (int axis = 0; axis < 3; axis++)
			signature->required_group[axis] = group[0] ? MAX(group[axis], 1) : 0;
		signature->max_group = max_group;
		signature->local_bytes = local_bytes;
		signature->cuda_vectors = cuda_vectors;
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

void globals_add(GPtrArray *globals, const char *name, const char *symbol, uint64_t size,
		 bool constant)
{
	struct global global = { g_utf8_make_valid(name, -1), g_utf8_make_valid(symbol, -1), size,
				 constant };

	g_ptr_array_add(globals, g_memdup2(&global, sizeof(global)));
}

GVariant *globals_pack(const GPtrArray *globals)
{
	GVariantBuilder all;

	g_variant_builder_init(&all, G_VARIANT_TYPE(GLOBALS_VARIANT));
	for (unsigned i = 0; i < globals->len; i++) {
		const struct global *global = globals->pdata[i];

		g_variant_builder_add(&all, "(sstb)", global->name, global->symbol, global->size,
				      global->constant);
	}
	return g_variant_builder_end(&all);
}

GPtrArray *globals_unpack(GVariant *variant)
{
	GPtrArray *globals = globals_create();

	for (size_t i = 0; i < g_variant_n_children(variant); i++) {
		const char *name, *symbol;
		uint64_t size;
		gboolean constant;

		g_variant_get_child(variant, i, "(&s&stb)", &name, &symbol, &size, &constant);
		if (*name && size)
			globals_add(globals, name, symbol, size, constant);
	}
	return globals;
}
