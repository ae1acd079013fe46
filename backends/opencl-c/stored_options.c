/* The options that came with an image. Its compiler wrote them for the SYCL runtime to translate.
 */
#include "opencl_c.h"

#include <string.h>

/* A word, with its quoted parts and with the words after it that start no other option. */
#define WORD "(?:'[^']*'|\"[^\"]*\"|\\S)+"
#define OPTION WORD "(?:\\s+(?!-)" WORD ")*"

#define FOR_PONTE_VECCHIO "-ftarget-register-alloc-mode=pvc:"

struct stored_option {
	char *text;
	bool is_for_link;
	bool is_used;
};

static void clear_option(void *option)
{
	g_free(((struct stored_option *)option)->text);
}

static bool is_ponte_vecchio(const struct option_dialect *dialect)
{
	return dialect->is_intel_gpu && (dialect->device_id & 0xff00) == 0x0b00;
}

/* Returns an empty string for an option that means nothing to this device. */
static const char *translate(const char *option, const struct option_dialect *dialect)
{
	if (g_str_has_prefix(option, FOR_PONTE_VECCHIO) && is_ponte_vecchio(dialect))
		return option + strlen(FOR_PONTE_VECCHIO);
	if (g_str_has_prefix(option, "-ftarget-register-alloc-mode="))
		return "";
	if (!strcmp(option, "-ftarget-compile-fast"))
		return dialect->is_intel_gpu
			       ? "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'"
			       : "";
	if (!strcmp(option, "-foffload-fp32-prec-div") ||
	    !strcmp(option, "-foffload-fp32-prec-sqrt"))
		return dialect->correct_rounding;
	return option;
}

static void add_stored(GArray *options, const char *text, bool is_for_link,
		       const struct option_dialect *dialect)
{
	g_autoptr(GRegex) regex = g_regex_new(OPTION, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *stored = g_match_info_fetch(match, 0);
		const char *translated = translate(stored, dialect);

		if (*translated)
			g_array_append_val(options, ((struct stored_option){ g_strdup(translated),
									     is_for_link, true }));
	}
}

static char *join_used(const GArray *options, bool for_link)
{
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < options->len; i++) {
		const struct stored_option *option =
			&g_array_index(options, struct stored_option, i);

		if (option->is_used && option->is_for_link == for_link)
			g_string_append_printf(text, "%s%s", text->len ? " " : "", option->text);
	}
	return g_string_free(text, FALSE);
}

static bool build_with(const GArray *options, build_function *build, struct build_request request,
		       struct build_result *result, struct error *err)
{
	g_autofree char *compile = join_used(options, false), *link = join_used(options, true);

	request.stored_compile_options = compile;
	request.stored_link_options = link;
	g_string_truncate(result->log, 0);
	g_clear_pointer(&result->native, g_bytes_unref);
	g_ptr_array_set_size(result->signatures, 0);
	return build(&request, result, err);
}

bool build_with_stored_options(build_function *build, const struct option_dialect *dialect,
			       const struct build_request *request, struct build_result *result,
			       struct error *err)
{
	g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(struct stored_option));
	g_autoptr(GString) notes = g_string_new(NULL);

	g_array_set_clear_func(options, clear_option);
	add_stored(options, request->stored_compile_options, false, dialect);
	add_stored(options, request->stored_link_options, true, dialect);

	bool built = build_with(options, build, *request, result, err);
	if (built || !options->len)
		return built;

	/* Drivers do not say which option they refuse, and some not even that it was an option. */
	for (unsigned i = 0; i < options->len; i++)
		g_array_index(options, struct stored_option, i).is_used = false;
	if (!build_with(options, build, *request, result, err))
		return false;
	for (unsigned i = 0; i < options->len; i++) {
		struct stored_option *option = &g_array_index(options, struct stored_option, i);

		option->is_used = true;
		built = option->is_used = build_with(options, build, *request, result, err);
		if (!built)
			g_string_append_printf(notes,
					       "warning: the driver refuses the image's own option "
					       "%s, so it is left out\n",
					       option->text);
	}
	built = built || build_with(options, build, *request, result, err);
	g_string_prepend(result->log, notes->str);
	return built;
}
