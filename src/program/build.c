#include "program/build.h"

#include "async/task.h"
#include "base/units.h"
#include "format/image/dimensions.h"
#include "model/protocol.h"
#include "program/choice.h"

#include <string.h>

#define MAX_LOG MIB

static void append_bytes(GString *log, GBytes *bytes)
{
	size_t size;
	const char *text = g_bytes_get_data(bytes, &size);

	if (!size)
		return;
	g_string_append_len(log, text, (gssize)strnlen(text, MIN(size, MAX_LOG)));
	if (size > MAX_LOG)
		g_string_append(log, "\n[the rest was dropped]");
	while (log->len && g_ascii_isspace(log->str[log->len - 1]))
		g_string_truncate(log, log->len - 1);
	if (log->len)
		g_string_append_c(log, '\n');
}

/*
 * The log's first error, which is the one to fix first. Where a driver never says "error", the
 * first line with particulars will do: those before it only tell of progress.
 */
static void summarize(const GString *log, struct error *err)
{
	const char *error = strcasestr(log->str, "error");
	const char *found = error ? error : strchr(log->str, ':');
	const char *line = found ? memrchr(log->str, '\n', found - log->str) : NULL;

	line = line ? line + 1 : log->str;

	g_auto(GStrv) lines = g_strsplit(line, "\n", 3);
	const char *first = lines[0] ? g_strchomp(lines[0]) : "";
	bool goes_on =
		(g_str_has_suffix(first, ":") || strstr(first, "OCLGRIND FATAL")) && lines[1];
	error_set(err, ENOEXEC, "%.400s%s%.200s", first, goes_on ? " " : "",
		  goes_on ? g_strstrip(lines[1]) : "");
}

/* Off-thread. */
static void look_up(void *data)
{
	struct build *build = data;
	const struct recipe *recipe = build->recipe;

	build->repeatable = !unit_is_satisfied(build->unit, recipe->device, &build->error);
	if (build->repeatable)
		return;

	g_autoptr(GPtrArray) units = recipe_gather(recipe, build->unit, build->unresolved);
	build->compiler.request = recipe_request(recipe, units);
	build->key = recipe_cache_key(recipe, build->compiler.request, build->unit);
	build->binary = build->key ? cache_load(build->cache, build->key) : NULL;
	build->repeatable = build->was_cached = build->binary != NULL;
	if (build->binary)
		g_string_assign(build->log, build->binary->log);
	else
		build->directory = recipe_lay_out(recipe, &build->error);
}

/* The units that tell more of the kernels and globals than a driver does. */
static GPtrArray *best_witnesses(const struct build *build)
{
	const GPtrArray *units = build->recipe->image->units;
	GPtrArray *witnesses = g_ptr_array_new();

	for (unsigned i = 0; i < units->len; i++) {
		const struct unit *unit = units->pdata[i];

		if (unit == build->unit
			    ? unit->binary || unit->format == IMAGE_SPIRV
			    : build->unit->format == IMAGE_VENDOR && unit->format == IMAGE_SPIRV)
			g_ptr_array_add(witnesses, (void *)unit);
	}
	return witnesses;
}

/* Takes the parameters from the unit, and keeps the limits that the driver told. */
static void take_testimony(const struct unit *unit, GPtrArray *signatures, GPtrArray **globals)
{
	g_autoptr(GHashTable) described = signatures_index(unit->signatures);
	bool any = false;

	for (unsigned i = 0; i < signatures->len; i++) {
		struct signature *built = signatures->pdata[i];
		const struct signature *known = g_hash_table_lookup(described, built->symbol);

		if (!known)
			continue;

		struct signature *merged = signatures->pdata[i] = signature_copy(known);
		merged->limits = built->limits;
		signature_destroy(built);
		any = true;
	}
	if (any && !(*globals)->len) {
		g_ptr_array_unref(*globals);
		*globals = g_ptr_array_ref(unit->globals);
	}
}

/* Adds what only the whole program shows: OpenCL C with its headers, or SPIR-V with its libraries.
 */
static void mark_one_dimensional(const struct build *build, GPtrArray *signatures)
{
	const struct recipe *recipe = build->recipe;
	g_autoptr(GString) unresolved = g_string_new(NULL);
	g_autoptr(GPtrArray) units = recipe_gather(recipe, build->unit, unresolved),
			     texts = g_ptr_array_new();
	unsigned questions = unresolved->len ? ASKS_OTHER : 0;

	if (!signatures->len ||
	    ((struct signature *)signatures->pdata[0])->traits & (KERNEL_CUDA | KERNEL_OPENMP))
		return;
	for (unsigned i = 0; i < units->len; i++) {
		const struct unit *unit = units->pdata[i];

		questions |=
			unit->format == IMAGE_SPIRV ? unit->questions & ~ASKS_IMPORT : ASKS_OTHER;
		if (unit->format == IMAGE_SOURCE)
			g_ptr_array_add(texts, unit->code);
	}
	for (unsigned i = 0; is_one_dimensional(questions) && i < signatures->len; i++)
		((struct signature *)signatures->pdata[i])->traits |= KERNEL_ONE_DIMENSION;
	if (texts->len < units->len || !recipe->includes.complete)
		return;
	g_ptr_array_extend(texts, recipe->includes.texts, NULL, NULL);
	opencl_mark_one_dimensional(texts, (const char *const *)recipe->options.compile->pdata,
				    signatures);
}

static void explain_rejection(struct build *build)
{
	append_bytes(build->log, build->compiler.chatter);
	summarize(build->log, &build->error);
	suggest_language(build->unit, build->recipe->device, &build->error);
	if (build->unresolved->len)
		error_append(&build->error,
			     "; nothing here exports %s: put a library that does into link/",
			     build->unresolved->str);
}

static void read_result(struct build *build)
{
	g_autoptr(GVariant) result = g_variant_ref_sink(g_variant_new_from_bytes(
		G_VARIANT_TYPE(BUILD_RESULT), build->compiler.result, FALSE));
	g_autoptr(GVariant) log = NULL, code = NULL, kernels = NULL, variables = NULL;
	gboolean built;

	g_variant_get(result, "(b@ay@ay@" SIGNATURES_VARIANT "@" GLOBALS_VARIANT ")", &built, &log,
		      &code, &kernels, &variables);

	g_autoptr(GBytes) log_text = g_variant_get_data_as_bytes(log),
			  native = g_variant_get_data_as_bytes(code);
	g_autoptr(GPtrArray) signatures = signatures_unpack(kernels),
			     globals = globals_unpack(variables), witnesses = best_witnesses(build);
	append_bytes(build->log, log_text);
	if (!built) {
		explain_rejection(build);
		return;
	}
	if (!signatures) {
		error_set(&build->error, ENOEXEC, "a kernel has more than %d parameters",
			  MAX_PARAMETERS);
		return;
	}
	for (unsigned i = 0; i < witnesses->len; i++)
		take_testimony(witnesses->pdata[i], signatures, &globals);
	mark_one_dimensional(build, signatures);
	build->binary = binary_create(build->recipe->device, build->log->str, native, signatures,
				      globals, &build->error);
}

/* Off-thread. */
static void conclude(void *data)
{
	struct build *build = data;

	recipe_clear_away(build->directory);
	if (build->error.code && build->compiler.chatter)
		append_bytes(build->log, build->compiler.chatter);
	/* Some compilers end their process to report an error. */
	if (build->error.code && strstr(build->log->str, "error: ")) {
		struct error cause;

		summarize(build->log, &cause);
		error_append(&build->error, ": %s", cause.text);
	}
	if (build->error.code)
		return;

	read_result(build);
	build->repeatable = recipe_still_holds(build->recipe);
	if (build->binary && build->key && build->repeatable)
		cache_store(build->cache, build->key, build->binary);
}

static void compile(struct build *build)
{
	const struct device *device = build->recipe->device;
	const char *argv[] = { device->worker, build->traces ? "trace" : "build", device->driver,
			       device->index, NULL };

	build->compiler.argv = argv;
	build->compiler.directory = build->directory;
	build->compiler.seconds = build->seconds;
	if (build->abandoned) {
		error_set(&build->error, ENOEXEC, "the build was abandoned");
	} else if (!subprocess_run(&build->compiler, &build->error)) {
		g_autofree char *how = g_strdup(build->error.text);

		error_set(&build->error, ENOEXEC, "the compiler %s", how);
	}
	build->compiler.argv = NULL;
	task_offload(conclude, build);
}

void build_run(struct build *build)
{
	build->log = g_string_new(NULL);
	build->unresolved = g_string_new(NULL);
	task_offload(look_up, build);
	if (build->directory)
		compile(build);
	if (!build->binary && !strstr(build->log->str, build->error.text))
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
	subprocess_finish(&build->compiler);
	g_string_free(build->log, TRUE);
	g_string_free(build->unresolved, TRUE);
	g_free(build->key);
	binary_unref(build->binary);
}
