#include "image/readable.h"

#include <string.h>

/* The demangler's time and stack grow quickly with the length. */
#define LONGEST_SYMBOL 4096

/* Of the C++ runtime. */
char *demangle(const char *symbol, char *buffer, size_t *size,
	       int *status) __asm__("__cxa_demangle");

char *demangled(const char *symbol)
{
	int status;

	return g_str_has_prefix(symbol, "_Z") && strlen(symbol) <= LONGEST_SYMBOL
		       ? demangle(symbol, NULL, NULL, &status)
		       : NULL;
}

char *last_list(const char *text)
{
	int depth = 0;

	for (char *next = strrchr(text, ')'); next && next >= text; next--) {
		depth += (*next == ')') - (*next == '(');
		if (!depth)
			return next;
	}
	return NULL;
}

char *readable_name(const char *symbol)
{
	static GRegex *region, *clutter;
	g_autoptr(GMatchInfo) match = NULL;

	if (g_once_init_enter(&clutter)) {
		region =
			g_regex_new("^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.+)(_l\\d+(?:_\\d+)?)$",
				    G_REGEX_RAW, 0, NULL);
		g_once_init_leave(&clutter,
				  g_regex_new("^void |^typeinfo name for "
					      "|__sycl_kernel_|\\(anonymous namespace\\)::|"
					      "sycl::_V1::(?:detail::)?|(?<=[,>]) ",
					      G_REGEX_RAW, 0, NULL));
	}
	if (g_regex_match(region, symbol, 0, &match)) {
		g_autofree char *function = g_match_info_fetch(match, 1),
				*line = g_match_info_fetch(match, 2);
		g_autofree char *name = readable_name(function);

		return g_strconcat(name, line, NULL);
	}

	g_autofree char *text = demangled(symbol);
	if (!text)
		return g_strdup(symbol);
	if (g_str_has_suffix(text, ")") && !g_str_has_prefix(symbol, "_ZTS") && last_list(text))
		*last_list(text) = '\0';
	return g_regex_replace_literal(clutter, text, -1, 0, "", 0, NULL);
}
