#include "image/cuda.h"

#include "image/syntax.h"

#include <string.h>

static void refine_parameter(struct parameter *parameter, const char *declaration)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GRegex) pattern = g_regex_new("\\.([usf])(8|16|32|64)\\b", G_REGEX_RAW, 0, NULL);

	if (parameter->kind != PARAMETER_UNTOLD)
		return;
	if (strchr(declaration, '[')) {
		parameter->kind = PARAMETER_STRUCT;
		return;
	}
	if (strstr(declaration, ".ptr")) {
		parameter->kind = PARAMETER_BUFFER;
		parameter_set_names(parameter, "", "void *");
		return;
	}
	/* A type of .b32 is bits, and tells nothing. */
	if (!g_regex_match(pattern, declaration, 0, &match))
		return;

	g_autofree char *name = g_match_info_fetch(match, 0);
	enum scalar_type type;
	if (name[1] == 's')
		name[1] = 'i';
	if (!scalar_type_from_name(name + 1, strlen(name + 1), &type) ||
	    scalar_size(type) != parameter->size)
		return;
	parameter_set_names(parameter, "", name + 1);
	/* Compilers write every integer and every pointer as unsigned. */
	if (name[1] == 'u')
		parameter->kind = PARAMETER_INTEGER;
	else
		parameter_set_number(parameter, type, 1);
}

void ptx_refine(const char *ptx, GPtrArray *signatures)
{
	g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *code = strip_comments(ptx);
	g_autoptr(GRegex) entry =
		g_regex_new("\\.entry\\s+([\\w$%]+)\\s*\\(", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (unsigned i = 0; i < signatures->len; i++)
		g_hash_table_insert(by_symbol, ((struct signature *)signatures->pdata[i])->symbol,
				    signatures->pdata[i]);
	for (g_regex_match(entry, code, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *symbol = g_match_info_fetch(match, 1);
		struct signature *signature = g_hash_table_lookup(by_symbol, symbol);
		g_autoptr(GPtrArray) declarations =
			signature ? split_parameters(code + match_end(match)) : NULL;

		if (!declarations || declarations->len != signature->parameter_count)
			continue;
		for (unsigned i = 0; i < declarations->len; i++)
			refine_parameter(&signature->parameters[i], declarations->pdata[i]);
	}
}
