#include "program/recipe.h"

#include "device/protocol.h"
#include "text/words.h"

#include <ftw.h>
#include <glib/gstdio.h>

static void add_words(GChecksum *checksum, const GPtrArray *words)
{
	checksum_add(checksum, &words->len, sizeof(words->len));
	for (unsigned i = 0; i < words->len; i++)
		checksum_add_text(checksum, words->pdata[i]);
}

static bool make_key(const struct recipe *recipe, struct includes *includes, char **key,
		     struct error *err)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	const struct device_info *info = &recipe->device->info;
	GBytes *image = g_hash_table_lookup(recipe->files, "image");
	const char *const identity[] = { XPUFS_VERSION,	    recipe->device->backend->name,
					 info->platform,    info->name,
					 info->api_version, info->driver_version };

	for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
		checksum_add_text(checksum, identity[i]);
	checksum_add(checksum, g_bytes_get_data(image, NULL), g_bytes_get_size(image));
	add_words(checksum, recipe->options.compile);
	add_words(checksum, recipe->options.link);

	if (recipe->image.format != IMAGE_SOURCE)
		*includes = (struct includes){ g_ptr_array_new(), true };
	else if (!includes_scan(includes, recipe->image.code, recipe->files,
				(const char *const *)recipe->options.compile->pdata, checksum, err))
		return false;
	*key = includes->complete ? g_strdup(g_checksum_get_string(checksum)) : NULL;
	return true;
}

bool recipe_prepare(struct recipe *recipe, struct error *err)
{
	return image_open(&recipe->image, g_hash_table_lookup(recipe->files, "image"),
			  recipe->device, err) &&
	       options_parse(&recipe->options, g_hash_table_lookup(recipe->files, "options"),
			     err) &&
	       make_key(recipe, &recipe->includes, &recipe->key, err);
}

bool recipe_still_holds(const struct recipe *recipe)
{
	struct includes includes = { 0 };
	g_autofree char *key = NULL;
	struct error ignored;
	bool same = make_key(recipe, &includes, &key, &ignored) && !g_strcmp0(key, recipe->key);

	includes_finish(&includes);
	return same;
}

static bool write_header(const char *directory, const char *name, GBytes *content, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	size_t size;
	const char *data = g_bytes_get_data(content, &size);
	struct error ignored;

	text_skip_mark(&data, &size, &ignored); /* NVRTC would stumble over it */
	g_mkdir_with_parents(parent, 0700);
	return g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
					error);
}

char *recipe_lay_out(const struct recipe *recipe, struct error *err)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *top = g_dir_make_tmp("xpufs-XXXXXX", &error);
	/* One level down, so that "../x.h" cannot be another user's file. */
	g_autofree char *directory = top ? g_build_filename(top, "program", NULL) : NULL;
	GHashTableIter iterator;
	void *name, *content;

	if (directory)
		g_mkdir(directory, 0700);
	g_hash_table_iter_init(&iterator, recipe->files);
	while (!error && g_hash_table_iter_next(&iterator, &name, &content))
		if (!recipe->includes.complete ||
		    g_ptr_array_find(recipe->includes.own, name, NULL))
			write_header(directory, name, content, &error);
	if (!error)
		return g_steal_pointer(&directory);

	error_set(err, ENOEXEC, "cannot hand the headers to the compiler: %s", error->message);
	if (directory)
		recipe_clear_away(directory);
	return NULL;
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
		      G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
	g_remove(path);
	return 0;
}

void recipe_clear_away(const char *directory)
{
	g_autofree char *top = g_path_get_dirname(directory);

	nftw(top, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

GBytes *recipe_request(const struct recipe *recipe)
{
	g_autoptr(GVariant) request = g_variant_ref_sink(g_variant_new(
		"(u@ay^aay^aay)", recipe->image.format,
		g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, recipe->image.code, TRUE),
		recipe->options.compile->pdata, recipe->options.link->pdata));

	return g_variant_get_data_as_bytes(request);
}

void recipe_finish(struct recipe *recipe)
{
	g_free(recipe->key);
	includes_finish(&recipe->includes);
	options_finish(&recipe->options);
	image_finish(&recipe->image);
	g_clear_pointer(&recipe->files, g_hash_table_unref);
}
