#include "include_paths.h"

#include "format/options.h"
#include "io.h"

#include <string.h>

/* Each takes its path in the same word, perhaps after "=", or in the next. */
static const struct path_option {
	const char *name;
	const char *written; /* -I stands for its synonyms, since the build cache follows it */
	bool is_file;
} path_options[] = {
	{ "-I", "-I" },
	{ "--include-path", "-I" },
	{ "--include-directory", "-I" },
	{ "-isystem", "-isystem" },
	{ "-iquote", "-iquote" },
	{ "-idirafter", "-idirafter" },
	{ "--pre-include", "--pre-include=", true },
	{ "-include", NULL, true },
};

static const struct path_option *find_option(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(path_options); i++) {
		const char *name = path_options[i].name;

		/* A hyphen continues the name of another option, as in -include-pch. */
		if (g_str_has_prefix(word, name) && (word[strlen(name)] != '-' || !name[2]))
			return &path_options[i];
	}
	return NULL;
}

/* A header that is not in the working directory is left for the compiler to search for. */
static char *resolve(const struct path_option *option, const char *path)
{
	char *real = g_path_is_absolute(path) ? g_strdup(path) : realpath(path, NULL);

	if (real)
		return real;
	return option->is_file ? g_strdup(path) : g_canonicalize_filename(path, NULL);
}

/* Returns how many words it has used. */
static unsigned append_option(GString *text, char *const *words)
{
	const struct path_option *option = find_option(words[0]);
	const char *rest = option ? words[0] + strlen(option->name) : "";
	const char *path = *rest ? rest + (*rest == '=') : words[1];

	if (!option || !path) {
		append_word(text, "", words[0]);
		return 1;
	}

	g_autofree char *resolved = resolve(option, path);
	if (!option->written)
		append_word(text, "", option->name);
	append_word(text, option->written ? option->written : "", resolved);
	return *rest ? 1 : 2;
}

void include_paths_resolve(GString *text)
{
	if (!text->len)
		return;

	g_autoptr(GBytes) content = g_bytes_new(text->str, text->len);
	struct options options;
	struct error ignored; /* the build reports it */

	if (options_parse(&options, content, &ignored)) {
		g_string_truncate(text, 0);
		for (unsigned i = 0; i < options.compile->len; g_string_append_c(text, '\n'))
			i += append_option(text, (char **)options.compile->pdata + i);
		for (unsigned i = 0; i < options.link->len; i++) {
			append_word(text, "link: ", options.link->pdata[i]);
			g_string_append_c(text, '\n');
		}
	}
	options_finish(&options);
}
