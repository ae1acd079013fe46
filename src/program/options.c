#include "program/options.h"

#include "text/words.h"

#include <string.h>

#define LINK_PREFIX "link:"

static bool parse_line(struct options *options, char *line, struct error *err)
{
	bool links = g_str_has_prefix(g_strchug(line), LINK_PREFIX);
	char *list[MAX_WORDS];
	struct words words = { .list = list };

	if (!words_split(links ? line + strlen(LINK_PREFIX) : line, &words, err))
		return false;
	/* A last backslash continues the line, as in a shell script. */
	words.count -= words.count && !strcmp(list[words.count - 1], "\\");
	for (unsigned i = 0; i < words.count; i++)
		g_ptr_array_add(links ? options->link : options->compile, g_strdup(list[i]));
	return true;
}

bool options_parse(struct options *options, GBytes *content, struct error *err)
{
	size_t size = 0;
	const char *data = content ? g_bytes_get_data(content, &size) : NULL;

	options->compile = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	options->link = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	if (!size)
		return true;
	if (!text_skip_mark(&data, &size, err))
		return fail_within(err, "options");

	g_autofree char *text = g_strndup(data, size);
	g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text, G_REGEX_RAW, 0);
	for (unsigned i = 0; lines[i]; i++)
		if (!parse_line(options, lines[i], err))
			return fail_within(err, "options, line %u", i + 1);
	return true;
}

void options_finish(struct options *options)
{
	g_clear_pointer(&options->compile, g_ptr_array_unref);
	g_clear_pointer(&options->link, g_ptr_array_unref);
}
