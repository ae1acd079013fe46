#include "format/options.h"

#include "base/words.h"

#include <string.h>

#define LINK_PREFIX "link:"

static bool parse_line(struct words words, void *data, G_GNUC_UNUSED struct error *err)
{
	const struct options *options = data;
	bool links = g_str_has_prefix(words.list[0], LINK_PREFIX);

	if (links)
		words.list[0] += strlen(LINK_PREFIX);
	/* A last backslash continues the line, as in a shell script. */
	words.count -= !strcmp(words.list[words.count - 1], "\\");
	for (unsigned i = 0; i < words.count; i++)
		if (*words.list[i])
			g_ptr_array_add(links ? options->link : options->compile,
					g_strdup(words.list[i]));
	return true;
}

bool options_parse(struct options *options, GBytes *content, struct error *err)
{
	options->compile = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	options->link = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	return text_each_line(content, "options", parse_line, options, err);
}

void options_finish(struct options *options)
{
	g_clear_pointer(&options->compile, g_ptr_array_unref);
	g_clear_pointer(&options->link, g_ptr_array_unref);
}
