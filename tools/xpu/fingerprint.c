#include "fingerprint.h"

#include "io.h"
#include "program/includes.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS 16
#define INPUT_NAME "(?<![^=:,(])(?:in|inout|expect):\\K[^:,)]+"

static void add_list(GChecksum *sum, const GPtrArray *words)
{
	for (unsigned i = 0; i < words->len; i++)
		checksum_add_text(sum, words->pdata[i]);
	checksum_add_text(sum, "\n");
}

char *fingerprint_sweep(const struct job *job)
{
	const struct invocation *invocation = job->invocation;
	const struct tuning_options *options = &invocation->tuning;
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GRegex) directories = g_regex_new("-I=?'[^']*'", G_REGEX_RAW, 0, NULL);
	g_autofree char *compiler =
		g_regex_replace_literal(directories, invocation->options->str, -1, 0, "", 0, NULL);
	g_autofree char *rest =
		g_strdup_printf("%a %a %u %d %d %u", options->rtol, options->atol, options->seed,
				options->is_unchecked, options->is_cold, invocation->repeat);
	const char *texts[] = { compiler,	    invocation->constants->str,
				options->reference, options->bytes,
				options->flops,	    rest };

	g_checksum_update(sum, g_bytes_get_data(job->image.content, NULL),
			  (gssize)g_bytes_get_size(job->image.content));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		checksum_add_text(sum, texts[i]);
	for (unsigned i = 0; i < invocation->launches->len; i++)
		add_list(sum, invocation->launches->pdata[i]);
	add_list(sum, invocation->sweeps);
	add_list(sum, options->conditions);
	return g_strndup(g_checksum_get_string(sum), DIGITS);
}

static void add_file(GChecksum *sum, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return;
	g_checksum_update(sum, (const guchar *)&status.st_size, sizeof(status.st_size));
	g_checksum_update(sum, (const guchar *)&status.st_mtim, sizeof(status.st_mtim));
}

/* Braces in a name may stand for any text. */
static void add_inputs(GChecksum *sum, const char *word)
{
	g_autoptr(GRegex) names = g_regex_new(INPUT_NAME, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) braces = g_regex_new("\\{[^}]*\\}", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(names, word, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 0);
		g_autofree char *pattern =
			g_regex_replace_literal(braces, name, -1, 0, "*", 0, NULL);
		glob_t found = { 0 };

		add_file(sum, name);
		glob(pattern, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_file(sum, found.gl_pathv[i]);
		globfree(&found);
	}
}

static void add_headers(GChecksum *sum, const struct job *job)
{
	g_autofree char *directory = g_path_get_dirname(job->image.path);
	g_autofree char *whole = g_canonicalize_filename(directory, NULL);
	g_autoptr(GString) options = g_string_new(job->invocation->options->str);
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	g_autoptr(GHashTable) no_files = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GChecksum) unused = g_checksum_new(G_CHECKSUM_SHA256);
	g_auto(GStrv) words = NULL;
	struct includes includes;

	append_word(options, "-I", whole);
	if (!g_shell_parse_argv(options->str, NULL, &words, NULL))
		return;
	g_ptr_array_add(sources, ((struct unit *)job->image.description->units->pdata[0])->code);
	includes_scan(&includes, sources, no_files, (const char *const *)words, unused,
		      &(struct error){ 0 });
	for (unsigned i = 0; i < includes.outside->len; i++)
		add_file(sum, includes.outside->pdata[i]);
	includes_finish(&includes);
}

char *fingerprint_files(const struct job *job)
{
	const struct invocation *invocation = job->invocation;
	const char *reference = invocation->tuning.reference ? invocation->tuning.reference : "";
	g_autofree char *reference_image = g_strndup(reference, strcspn(reference, ": "));
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	add_file(sum, reference_image);
	for (unsigned i = 0; i < invocation->libraries->len; i++)
		add_file(sum, invocation->libraries->pdata[i]);
	for (unsigned i = 1; i < invocation->operands->len; i++)
		add_inputs(sum, invocation->operands->pdata[i]);
	if (image_source(&job->image))
		add_headers(sum, job);
	return g_strndup(g_checksum_get_string(sum), DIGITS);
}
