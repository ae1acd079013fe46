#include "program/includes.h"

#include "base/encoding.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* These stand in paths for the compiler's directory, and for the program's within it. */
#define TOP "/\001"
#define OWN TOP PROGRAM_PLACE

#define GAP "(?:[ \\t]|\\\\\\r?\\n|/\\*.*?\\*/)*"
#define DIRECTIVE                                                                                  \
	"(?:(?:#|%:)" GAP "(?:include(?:_next)?|import|embed)\\b|__has_include(?:_next)?" GAP      \
	"\\()" GAP "(?:[\"<]([^\">\\n]+)[\">])?"

struct scan {
	struct includes *includes;
	GHashTable *files;
	GChecksum *checksum;
	GPtrArray *directories;
	GHashTable *seen;
	GQueue unread; /* paths */
};

void checksum_add(GChecksum *checksum, const void *data, size_t size)
{
	g_checksum_update(checksum, (const guchar *)&size, sizeof(size));
	g_checksum_update(checksum, size ? data : "", (gssize)size);
}

void checksum_add_text(GChecksum *checksum, const char *text)
{
	checksum_add(checksum, text, text ? strlen(text) : 0);
}

static char *resolve(const char *directory, const char *name)
{
	return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
}

static void follow(struct scan *scan, const char *name, const char *beside)
{
	g_queue_push_tail(&scan->unread, resolve(beside, name));
	for (unsigned i = 0; i < scan->directories->len; i++)
		g_queue_push_tail(&scan->unread, resolve(scan->directories->pdata[i], name));
}

static void scan_text(struct scan *scan, GBytes *content, const char *directory)
{
	static GRegex *directive;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) error = NULL;
	size_t size;
	const char *text = g_bytes_get_data(content, &size);

	if (g_once_init_enter(&directive))
		g_once_init_leave(&directive,
				  g_regex_new(DIRECTIVE, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
	if (!size)
		return;
	g_regex_match_full(directive, text, (gssize)size, 0, 0, &match, &error);
	for (; g_match_info_matches(match); g_match_info_next(match, &error)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (name && *name)
			follow(scan, name, directory);
		else
			scan->includes->complete = false;
	}
	scan->includes->complete &= !error;
}

static GBytes *read_own(struct scan *scan, const char *path)
{
	void *name, *content;

	if (!g_str_has_prefix(path, OWN "/")) {
		scan->includes->complete &= g_str_has_prefix(path, TOP);
		return NULL;
	}
	if (!g_hash_table_lookup_extended(scan->files, path + strlen(OWN "/"), &name, &content))
		return NULL;
	g_ptr_array_add(scan->includes->own, name);
	return g_bytes_ref(content);
}

/* A header that is not there is the compiler's to report, if it is wanted at all. */
static bool read_outside(const char *path, GBytes **content, struct error *err)
{
	struct stat status;
	char *data;
	size_t size;

	if (stat(path, &status))
		return errno != EDEADLK ||
		       fail(err, ENOEXEC,
			    "%s is inside the mount: copy it into the program's directory", path);
	if (S_ISREG(status.st_mode) && g_file_get_contents(path, &data, &size, NULL))
		*content = g_bytes_new_take(data, size);
	return true;
}

/* Behind a link or a missing directory, ".." does not lead where the path's text suggests. */
static char *tidy_outside(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_autofree char *real = realpath(directory, NULL);

	return real ? g_build_filename(real, name, NULL) : g_strdup(path);
}

static bool visit(struct scan *scan, const char *path, struct error *err)
{
	bool own = g_str_has_prefix(path, OWN);
	char *tidy = own ? g_canonicalize_filename(path, "/") : tidy_outside(path);
	g_autoptr(GBytes) content = NULL;

	if (!g_hash_table_add(scan->seen, tidy))
		return true;
	if (own)
		content = read_own(scan, tidy);
	else if (!read_outside(path, &content, err))
		return false;
	if (!content)
		return true;

	struct error ignored;
	g_autoptr(GBytes) decoded = text_decode(content, &ignored);
	g_autofree char *directory = g_path_get_dirname(path);
	checksum_add_text(scan->checksum, tidy);
	checksum_add(scan->checksum, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	g_ptr_array_add(scan->includes->texts, g_bytes_ref(decoded ? decoded : content));
	if (!own)
		g_ptr_array_add(scan->includes->outside, g_strdup(tidy));
	scan_text(scan, decoded ? decoded : content, directory);
	return true;
}

static void scan_options(struct scan *scan, const char *const *options)
{
	for (; *options; options++) {
		const char *option = *options;

		if (!strcmp(option, "-I") && options[1])
			g_ptr_array_add(scan->directories, resolve(OWN, *++options));
		else if (g_str_has_prefix(option, "-I"))
			g_ptr_array_add(scan->directories, resolve(OWN, option + 2));
		else if (g_str_has_prefix(option, "-i") || *option == '@' ||
			 (*option == '-' && option[1] != 'D' && strstr(option, "include")))
			scan->includes->complete = false;
	}
}

bool includes_scan(struct includes *includes, const GPtrArray *sources, GHashTable *files,
		   const char *const *options, GChecksum *checksum, struct error *err)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct scan scan = { includes, files, checksum, directories, seen, G_QUEUE_INIT };
	bool scanned = true;

	*includes =
		(struct includes){ g_ptr_array_new(),
				   g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
				   true, g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(directories, g_strdup(OWN));
	scan_options(&scan, options);
	for (unsigned i = 0; i < sources->len; i++)
		scan_text(&scan, sources->pdata[i], OWN);
	while (scan.unread.length) {
		g_autofree char *path = g_queue_pop_head(&scan.unread);

		scanned = scanned && visit(&scan, path, err);
	}
	return scanned;
}

void includes_finish(struct includes *includes)
{
	g_clear_pointer(&includes->outside, g_ptr_array_unref);
	g_clear_pointer(&includes->own, g_ptr_array_unref);
	g_clear_pointer(&includes->texts, g_ptr_array_unref);
}
