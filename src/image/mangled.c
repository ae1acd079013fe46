#include "image/cuda.h"

#include "image/syntax.h"

#include <stdlib.h>
#include <string.h>

/* Of the C++ runtime. */
char *demangle(const char *symbol, char *buffer, size_t *size,
	       int *status) __asm__("__cxa_demangle");

static const struct {
	const char *name;
	const char *vector; /* to which a width is added; or NULL */
	enum scalar_type type;
} builtins[] = {
	{ "bool", NULL, SCALAR_U8 },
	{ "char", "char", SCALAR_I8 },
	{ "signed char", NULL, SCALAR_I8 },
	{ "unsigned char", "uchar", SCALAR_U8 },
	{ "short", "short", SCALAR_I16 },
	{ "unsigned short", "ushort", SCALAR_U16 },
	{ "int", "int", SCALAR_I32 },
	{ "unsigned int", "uint", SCALAR_U32 },
	{ "long", "long", SCALAR_I64 },
	{ "unsigned long", "ulong", SCALAR_U64 },
	{ "long long", "longlong", SCALAR_I64 },
	{ "unsigned long long", "ulonglong", SCALAR_U64 },
	{ "__half", "__half", SCALAR_F16 },
	{ "__nv_bfloat16", "__nv_bfloat16", SCALAR_BF16 },
	{ "float", "float", SCALAR_F32 },
	{ "double", "double", SCALAR_F64 },
};

/* NULL unless it is a C++ symbol. */
static char *demangled(const char *symbol)
{
	int status;

	return g_str_has_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, &status) : NULL;
}

/* Returns the width, or 0 if the type is no number or vector. */
static unsigned find_builtin(const char *name, enum scalar_type *type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
		const char *vector = builtins[i].vector;
		const char *width =
			vector && g_str_has_prefix(name, vector) ? name + strlen(vector) : "";

		*type = builtins[i].type;
		if (!strcmp(name, builtins[i].name))
			return 1;
		if (*width >= '1' && *width <= '4' && !width[1])
			return *width - '0';
	}
	return 0;
}

static bool cut_suffix(char *text, const char *suffix)
{
	bool has = g_str_has_suffix(text, suffix);

	if (has)
		text[strlen(text) - strlen(suffix)] = '\0';
	return has;
}

static void refine_parameter(struct parameter *parameter, char *name)
{
	bool is_pointer = parameter->size == sizeof(uint64_t) &&
			  (cut_suffix(name, "*") || cut_suffix(name, "&"));
	bool is_const = is_pointer && cut_suffix(name, " const") && !strchr(name, '*');
	g_autofree char *shown =
		g_strconcat(is_const ? "const " : "", name, is_pointer ? " *" : "", NULL);
	enum scalar_type type;
	unsigned width = find_builtin(name, &type);

	parameter_set_names(parameter, "", shown);
	if (is_pointer) {
		parameter->kind = PARAMETER_BUFFER;
		parameter->read_only = is_const;
		parameter->alignment =
			width ? MIN(scalar_size(type) * (width == 3 ? 1 : width), 16) : 0;
	} else if (width && scalar_size(type) * width == parameter->size) {
		parameter_set_number(parameter, type, width);
		parameter->size = scalar_size(type) * width;
	}
}

/* The "(" that matches the last ")". */
static const char *last_list(const char *text)
{
	int depth = 0;

	for (const char *next = strrchr(text, ')'); next && next >= text; next--) {
		depth += (*next == ')') - (*next == '(');
		if (!depth)
			return next;
	}
	return NULL;
}

void mangled_refine_from(struct signature *signature, const char *symbol)
{
	g_autofree char *text = demangled(symbol);
	const char *list = text ? last_list(text) : NULL;
	g_autoptr(GPtrArray) types = list ? split_parameters(list + 1) : NULL;

	if (!types || types->len != signature->parameter_count)
		return;
	for (unsigned i = 0; i < types->len; i++)
		refine_parameter(&signature->parameters[i], types->pdata[i]);
}

/* With no type before it, no parameters after it, and no space that is not needed. */
static char *source_name(const char *symbol, bool is_function)
{
	g_autofree char *text = demangled(symbol);
	char *list = text && is_function ? (char *)last_list(text) : NULL;

	if (!text)
		return g_strdup(symbol);
	if (list)
		*list = '\0';

	g_autoptr(GRegex) clutter =
		g_regex_new("^void |\\(anonymous namespace\\)::|(?<=[,>]) ", G_REGEX_RAW, 0, NULL);
	return g_regex_replace_literal(clutter, text, -1, 0, "", 0, NULL);
}

/* `items` are structs that start with a name and a symbol. Only a name of its own replaces one. */
static void rename_all(GPtrArray *items, bool are_functions)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) repeated = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < items->len; i++) {
		char *name = source_name(((char **)items->pdata[i])[1], are_functions);

		g_ptr_array_add(names, name);
		if (!g_hash_table_add(seen, name))
			g_hash_table_add(repeated, name);
	}
	for (unsigned i = 0; i < items->len; i++) {
		char **name = items->pdata[i];

		if (*(char *)names->pdata[i] && !g_hash_table_contains(repeated, names->pdata[i])) {
			g_free(*name);
			*name = g_utf8_make_valid(names->pdata[i], -1);
		}
	}
}

G_STATIC_ASSERT(offsetof(struct signature, symbol) == sizeof(char *) &&
		offsetof(struct global, symbol) == sizeof(char *));

void mangled_refine(GPtrArray *signatures, GPtrArray *globals)
{
	rename_all(signatures, true);
	rename_all(globals, false);
	for (unsigned i = 0; i < signatures->len; i++)
		mangled_refine_from(signatures->pdata[i],
				    ((struct signature *)signatures->pdata[i])->symbol);
}
