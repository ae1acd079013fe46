#include "format/image/syntax.h"

#include <string.h>

static char *end_of_quote(char *quote)
{
	char *next = quote + 1;

	while (*next && *next != *quote && *next != '\n')
		next += next[0] == '\\' && next[1] ? 2 : 1;
	return next + (*next == *quote);
}

char *strip_comments(const char *text)
{
	char *copy = g_strdup(text);

	for (char *start = copy, *end; (start = strpbrk(start, "/\"'")); start = end) {
		if (*start != '/') {
			end = end_of_quote(start);
		} else if (start[1] == '/') {
			end = strchrnul(start, '\n');
		} else if (start[1] == '*') {
			end = strstr(start + 2, "*/");
			end = end ? end + 2 : strchr(start, '\0');
		} else {
			end = start + 1;
			continue;
		}
		memset(start, ' ', end - start);
	}
	return copy;
}

GPtrArray *split_parameters(const char *text)
{
	g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
	const char *start = text;

	for (int depth = 0; *text; text++) {
		if (strchr("([{<", *text)) {
			depth++;
		} else if (depth) {
			depth -= strchr(")]}>", *text) != NULL;
		} else if (*text == ',' || *text == ')') {
			g_autofree char *parameter = g_strstrip(g_strndup(start, text - start));

			if (*parameter && strcmp(parameter, "void") != 0)
				g_ptr_array_add(parameters, g_steal_pointer(&parameter));
			if (*text == ')')
				return g_steal_pointer(&parameters);
			start = text + 1;
		}
	}
	return NULL;
}

int match_end(const GMatchInfo *match)
{
	int end = 0;

	g_match_info_fetch_pos(match, 0, NULL, &end);
	return end;
}
