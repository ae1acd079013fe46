/* From an image to native code. */
#include "opencl.h"

#include <string.h>
#include <unistd.h>

static void append_log(GString *log, cl_program program)
{
	size_t size = 0;

	clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

	g_autofree char *text = g_malloc0(size + 1);
	clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
	g_string_append(log, text);
}

/* Takes over `program`. */
static cl_program build(cl_program program, const char *options, GString *log, struct error *err)
{
	bool built = CHECK(clBuildProgram, program, 1, &opencl.device, options, NULL, NULL);

	if (log)
		append_log(log, program);
	if (built)
		return program;
	err->code = ENOEXEC;
	clReleaseProgram(program);
	return NULL;
}

cl_program program_from_native(GBytes *native, struct error *err)
{
	size_t size;
	const unsigned char *code = g_bytes_get_data(native, &size);
	cl_int status;
	cl_program program = clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &size,
						       &code, NULL, &status);

	if (check(status, "clCreateProgramWithBinary", err))
		return build(program, "", NULL, err);
	err->code = ENOEXEC;
	error_prefix(err, "the driver does not take this binary");
	return NULL;
}

cl_program program_from_source(const char *source, const char *options, GString *log,
			       struct error *err)
{
	cl_int status;
	cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &status);

	return check(status, "clCreateProgramWithSource", err) ? build(program, options, log, err)
							       : NULL;
}

/*
 * Drivers split the options at spaces, each with its own idea of quotes. So a definition goes into
 * the source instead, and a directory is reached through a link with a plain name.
 */
static void add_options(GString *options, GString *source, const char *const *words)
{
	for (unsigned i = 0; words[i]; i++) {
		const char *word = words[i];
		int letter = *word == '-' ? word[1] : '\0';

		if (!letter || !strchr("DUI", letter) || !(word[2] || words[i + 1])) {
			g_string_append_printf(options, " %s", word);
			continue;
		}

		const char *value = word[2] ? word + 2 : words[++i];
		const char *equals = strchrnul(value, '=');
		g_autofree char *link = g_strdup_printf("../include%u", i);

		if (letter == 'D')
			g_string_append_printf(source, "#define %.*s %s\n", (int)(equals - value),
					       value, *equals ? equals + 1 : "1");
		else if (letter == 'U')
			g_string_append_printf(source, "#undef %s\n", value);
		else if (!strpbrk(value, " \t\"'\\"))
			g_string_append_printf(options, " -I %s", value);
		else {
			g_autofree char *target = g_canonicalize_filename(value, NULL);

			g_string_append_printf(options, " -I %s",
					       symlink(target, link) ? value : link);
		}
	}
}

static GBytes *native_code(cl_program program, struct error *err)
{
	size_t size = 0;

	if (!CHECK(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL))
		return NULL;

	g_autofree unsigned char *code = g_malloc(size);
	if (!CHECK(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof(code), &code, NULL))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&code), size);
}

static bool build_source(const struct build_request *request, struct build_result *result,
			 struct error *err)
{
	g_autoptr(GString) options = g_string_new("-cl-kernel-arg-info -I .");
	g_autoptr(GString) source = g_string_new("#line 1 \"options\"\n");
	size_t size;
	const char *text = g_bytes_get_data(request->image, &size);

	add_options(options, source, request->compile_options);
	add_options(options, source, request->link_options);
	g_string_append(source, "#line 1 \"image\"\n");
	g_string_append_len(source, text, (gssize)size);
	/* Some drivers keep a cache of their own that is blind to changes in headers. */
	g_autofree char *unique = g_uuid_string_random();
	g_string_append_printf(source, "\n\n// %s\n", strstr(source->str, "include") ? unique : "");

	cl_program program = program_from_source(source->str, options->str, result->log, err);
	if (!program)
		return false;

	bool built = read_signatures(program, source->str, options->str, result->signatures, err) &&
		     (result->native = native_code(program, err));
	clReleaseProgram(program);
	return built;
}

bool opencl_build(const struct build_request *request, struct build_result *result,
		  struct error *err)
{
	if (request->format == IMAGE_SOURCE) {
		if (!build_source(request, result, err))
			return false;
	} else {
		result->native = g_bytes_ref(request->image);
	}

	/* If loading is going to crash or take long, it does so here and not beside the buffers. */
	cl_program loaded = program_from_native(result->native, err);
	if (loaded)
		clReleaseProgram(loaded);
	return loaded != NULL;
}
