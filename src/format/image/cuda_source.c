/* No compiled form keeps the names of parameters, so they are read off the source, with care. */
#include "format/image/cuda.h"

#include "format/image/readable.h"
#include "format/image/syntax.h"

#include <string.h>

/* After "void" or an attribute's bracket. */
#define BEFORE_NAME "(?:\\bvoid\\b|\\)|__global__)\\s*"
/* Something, and then a word that is no part of a type. */
#define NAMED_PARAMETER                                                                            \
	"^[^(=]*[\\w>*&][\\s*&]+(?!(?:bool|char|short|int|long|signed|unsigned|float|double|"      \
	"const|volatile|__restrict(?:__)?)\\b)([A-Za-z_]\\w*)\\s*(?:\\[[^=]*\\]\\s*)?(?:=.*)?$"

/* NULL unless every parameter has a name. */
static GPtrArray *parameter_names(const GPtrArray *declarations)
{
	g_autoptr(GRegex) pattern =
		g_regex_new(NAMED_PARAMETER, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GPtrArray) names =
		g_ptr_array_new_null_terminated(declarations->len + 1, g_free, TRUE);

	for (unsigned i = 0; i < declarations->len; i++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (!g_regex_match(pattern, declarations->pdata[i], 0, &match))
			return NULL;
		g_ptr_array_add(names, g_match_info_fetch(match, 1));
	}
	return g_steal_pointer(&names);
}

/* Without namespaces and template arguments. */
static char *bare_name(const char *symbol)
{
	g_autofree char *name = readable_name(symbol);
	g_autofree char *qualified = g_strndup(name, strcspn(name, "<"));
	const char *colon = strrchr(qualified, ':');

	return g_regex_escape_string(colon ? colon + 1 : qualified, -1);
}

static void name_parameters(const char *code, struct signature *signature)
{
	g_autofree char *name = bare_name(signature->symbol);
	g_autofree char *text = g_strconcat(BEFORE_NAME, name, "\\s*(?:<[^(){};]*>\\s*)?\\(", NULL);
	g_autoptr(GRegex) declaration = g_regex_new(text, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GPtrArray) agreed = NULL;

	for (g_regex_match(declaration, code, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autoptr(GPtrArray) parameters = split_parameters(code + match_end(match));
		g_autoptr(GPtrArray) names =
			parameters && parameters->len == signature->parameter_count
				? parameter_names(parameters)
				: NULL;

		if (names && agreed &&
		    !g_strv_equal((const char *const *)names->pdata,
				  (const char *const *)agreed->pdata))
			return;
		if (!agreed)
			agreed = g_steal_pointer(&names);
	}
	for (unsigned i = 0; agreed && i < agreed->len; i++) {
		g_free(signature->parameters[i].name);
		signature->parameters[i].name = g_strdup(agreed->pdata[i]);
	}
}

void cuda_source_refine(const char *source, GPtrArray *signatures)
{
	g_autofree char *code = strip_comments(source);

	for (unsigned i = 0; i < signatures->len; i++)
		name_parameters(code, signatures->pdata[i]);
}
