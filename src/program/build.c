#include "program/build.h"

#include "base/task.h"
#include "device/protocol.h"

#include <string.h>

static void append_bytes(GString *log, GBytes *bytes)
{
	size_t size;
	const char *text = g_bytes_get_data(bytes, &size);

	if (!size)
		return;
	g_string_append_len(log, text, (gssize)strnlen(text, size));
	while (log->len && g_ascii_isspace(log->str[log->len - 1]))
		g_string_truncate(log, log->len - 1);
	if (log->len)
		g_string_append_c(log, '\n');
}

/* The log's first error, which is the one to fix first. */
static void summarize(const GString *log, struct error *err)
{
	const char *found = strcasestr(log->str, "error");
	const char *line = found ? memrchr(log->str, '\n', found - log->str) : NULL;

	line = line ? line + 1 : log->str;
	error_set(err, ENOEXEC, "%.*s", (int)MIN(strchrnul(line, '\n') - line, 400), line);
}

/* Off-thread. */
static void look_up(void *data)
{
	struct build *build = data;
	struct recipe *recipe = &build->recipe;

	if (!recipe_prepare(recipe, &build->error))
		return;
	if (recipe->key && !g_strcmp0(recipe->key, build->known_key)) {
		build->outcome = BUILD_KNOWN;
		return;
	}
	build->binary = recipe->key ? cache_load(build->cache, recipe->key) : NULL;
	if (build->binary) {
		build->outcome = BUILD_CACHED;
		g_string_assign(build->log, build->binary->log);
		return;
	}
	build->compiler.request = recipe_request(recipe);
	build->directory = recipe_lay_out(recipe, &build->error);
}

static void read_result(struct build *build)
{
	const struct recipe *recipe = &build->recipe;
	g_autoptr(GVariant) result = g_variant_ref_sink(g_variant_new_from_bytes(
		G_VARIANT_TYPE(BUILD_RESULT), build->compiler.result, FALSE));
	g_autoptr(GVariant) log = NULL, code = NULL, kernels = NULL, variables = NULL;
	const struct binary *given = recipe->image.binary;
	gboolean built;

	g_variant_get(result, "(b@ay@ay@" SIGNATURES_VARIANT "@" GLOBALS_VARIANT ")", &built, &log,
		      &code, &kernels, &variables);

	g_autoptr(GBytes) log_text = g_variant_get_data_as_bytes(log);
	g_autoptr(GBytes) native = g_variant_get_data_as_bytes(code);
	g_autoptr(GPtrArray) signatures =
		given ? g_ptr_array_ref(given->signatures) : signatures_unpack(kernels);
	g_autoptr(GPtrArray) globals =
		given ? g_ptr_array_ref(given->globals) : globals_unpack(variables);

	append_bytes(build->log, log_text);
	if (!built) {
		append_bytes(build->log, build->compiler.chatter);
		summarize(build->log, &build->error);
		image_suggest_device(&recipe->image, recipe->device, &build->error);
		build->rejected = true;
	} else if (!signatures) {
		error_set(&build->error, ENOEXEC, "a kernel has more than %d parameters",
			  MAX_PARAMETERS);
	} else {
		build->binary = binary_create(recipe->device, build->log->str, native, signatures,
					      globals, &build->error);
	}
}

/* Off-thread. */
static void conclude(void *data)
{
	struct build *build = data;
	struct recipe *recipe = &build->recipe;

	recipe_clear_away(build->directory);
	if (build->error.code && build->compiler.chatter)
		append_bytes(build->log, build->compiler.chatter);
	if (build->error.code)
		return;

	read_result(build);
	if (!recipe_still_holds(recipe))
		g_clear_pointer(&recipe->key, g_free);
	if (!build->binary)
		return;
	build->outcome = BUILD_COMPILED;
	if (recipe->key)
		cache_store(build->cache, recipe->key, build->binary);
}

static void compile(struct build *build)
{
	const struct device *device = build->recipe.device;
	const char *argv[] = { device->worker, "build", device->driver, device->index, NULL };

	build->compiler.argv = argv;
	build->compiler.directory = build->directory;
	build->compiler.seconds = build->seconds;
	if (build->abandoned) {
		error_set(&build->error, ENOEXEC, "the build was abandoned");
	} else if (!errand_run(&build->compiler, &build->error)) {
		g_autofree char *how = g_strdup(build->error.text);

		error_set(&build->error, ENOEXEC, "the compiler %s", how);
	}
	build->compiler.argv = NULL;
	task_offload(conclude, build);
}

void build_run(struct build *build)
{
	build->log = g_string_new(NULL);
	task_offload(look_up, build);
	if (build->directory)
		compile(build);
	if (build->outcome == BUILD_FAILED && !build->rejected)
		g_string_append_printf(build->log, "%s\n", build->error.text);
}

void build_abandon(struct build *build)
{
	build->abandoned = true;
	child_kill(&build->compiler.child);
}

void build_finish(struct build *build)
{
	g_free(build->directory);
	g_clear_pointer(&build->compiler.request, g_bytes_unref);
	errand_finish(&build->compiler);
	if (build->log)
		g_string_free(build->log, TRUE);
	binary_unref(build->binary);
	recipe_finish(&build->recipe);
}
