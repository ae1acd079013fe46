/* From an image to native code. */
#include "opencl.h"

#include "nvidia.h"
#include "opencl_c.h"

/* `source` is NULL unless the program came from that. */
static void append_log(GString *log, cl_program program, const char *source)
{
	size_t size = 0;

	DRIVER(clGetProgramBuildInfo, program, opencl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

	g_autofree char *text = g_malloc0(size + 1);
	DRIVER(clGetProgramBuildInfo, program, opencl.device, CL_PROGRAM_BUILD_LOG, size, text,
	       NULL);

	g_autofree char *mended = nvidia_mend_log(text, source ? source : "");
	g_string_append(log, mended);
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

static cl_program create_from_native(GBytes *native, cl_int *status)
{
	size_t size;
	const unsigned char *code = g_bytes_get_data(native, &size);

	return DRIVER(clCreateProgramWithBinary, opencl.context, 1, &opencl.device, &size, &code,
		      NULL, status);
}

/* Takes over a program whose build ended with `*status`. Returns a built one, or NULL. */
static cl_program conclude(cl_program program, const char *source, GString *log, cl_int *status)
{
	struct error ignored;

	append_log(log, program, source);

	g_autoptr(GBytes) ptx =
		*status && nvidia_take_complaint(log) ? native_code(program, &ignored) : NULL;
	if (ptx) {
		g_autoptr(GBytes) mended = nvidia_mend_ptx(ptx);

		DRIVER(clReleaseProgram, program);
		if (!(program = create_from_native(mended, status)))
			return NULL;
		*status = DRIVER(clBuildProgram, program, 1, &opencl.device, "", NULL, NULL);
		append_log(log, program, NULL);
	}
	if (*status)
		DRIVER(clReleaseProgram, program);
	return *status ? NULL : program;
}

/* Takes over `program`. */
static cl_program build(cl_program program, const char *options, struct error *err)
{
	g_autoptr(GString) log = g_string_new(NULL);
	cl_int status = DRIVER(clBuildProgram, program, 1, &opencl.device, options, NULL, NULL);

	program = status ? conclude(program, NULL, log, &status) : program;
	if (!check(status, "clBuildProgram", err))
		err->code = ENOEXEC;
	return program;
}

cl_program program_from_native(GBytes *native, struct error *err)
{
	cl_int status;
	cl_program program = create_from_native(native, &status);

	if (check(status, "clCreateProgramWithBinary", err))
		return build(program, "", err);
	err->code = ENOEXEC;
	error_prefix(err, "the driver does not take this binary");
	return NULL;
}

cl_program program_from_source(const char *source, const char *options, struct error *err)
{
	cl_int status;
	cl_program program =
		DRIVER(clCreateProgramWithSource, opencl.context, 1, &source, NULL, &status);

	return check(status, "clCreateProgramWithSource", err) ? build(program, options, err)
							       : NULL;
}

static bool set_constants(cl_program program, GVariant *constants, struct error *err)
{
	for (size_t i = 0; i < g_variant_n_children(constants); i++) {
		g_autoptr(GVariant) value = NULL;
		uint32_t id;

		g_variant_get_child(constants, i, "(u@ay)", &id, &value);
		if (!CHECK(clSetProgramSpecializationConstant, program, id,
			   g_variant_get_size(value), g_variant_get_data(value)))
			return false;
	}
	return true;
}

/* One image on its way through the driver. */
struct object {
	cl_program program;
	char *source; /* NULL for SPIR-V */
	GString *options;
};

static void object_destroy(void *data)
{
	struct object *object = data;

	if (object->program)
		DRIVER(clReleaseProgram, object->program);
	g_string_free(object->options, TRUE);
	g_free(object->source);
	g_free(object);
}

static bool add_object(GPtrArray *objects, const struct build_request *request, struct error *err)
{
	const struct build_image *image = &request->images[objects->len];
	struct object *object = g_new0(struct object, 1);
	bool is_first = !objects->len;
	cl_int status;

	g_ptr_array_add(objects, object);
	object->options = g_string_new(NULL);
	if (image->format == IMAGE_SOURCE) {
		object->source = prepare_source(request, image->code, is_first ? "image" : "link",
						object->options);
		object->program = DRIVER(clCreateProgramWithSource, opencl.context, 1,
					 (const char **)&object->source, NULL, &status);
		return check(status, "clCreateProgramWithSource", err);
	}
	if (image->format != IMAGE_SPIRV)
		return fail(err, ENOEXEC, "only source and SPIR-V can be linked");

	g_autoptr(GString) definitions = g_string_new(NULL); /* which mean nothing here */
	add_options(object->options, definitions, request->compile_options);
	object->program =
		DRIVER(clCreateProgramWithIL, opencl.context, g_bytes_get_data(image->code, NULL),
		       g_bytes_get_size(image->code), &status);
	return check(status, "clCreateProgramWithIL", err) &&
	       (!is_first || set_constants(object->program, request->constants, err));
}

static cl_program compile_and_link(const GPtrArray *objects, const char *compile_options,
				   const char *link_options, GString *log, cl_int *status)
{
	g_autofree cl_program *programs = g_new(cl_program, objects->len);

	for (unsigned i = 0; i < objects->len; i++) {
		const struct object *object = objects->pdata[i];
		g_autofree char *options =
			g_strjoin(" ", object->options->str, i ? "" : compile_options,
				  objects->len > 1 ? "" : link_options, NULL);

		programs[i] = object->program;
		if (objects->len == 1) {
			*status = DRIVER(clBuildProgram, programs[i], 1, &opencl.device, options,
					 NULL, NULL);
			DRIVER(clRetainProgram, programs[i]);
			return conclude(programs[i], object->source, log, status);
		}
		*status = DRIVER(clCompileProgram, programs[i], 1, &opencl.device, options, 0, NULL,
				 NULL, NULL, NULL);
		append_log(log, programs[i], object->source);
		if (*status)
			return NULL;
	}

	/* PoCL forgets the parameters if it is given options, even empty ones. */
	cl_program linked = DRIVER(clLinkProgram, opencl.context, 1, &opencl.device,
				   *link_options ? link_options : NULL, objects->len, programs,
				   NULL, NULL, status);
	if (linked)
		return conclude(linked, NULL, log, status);
	/* With no program, there is no log of the driver's. */
	if (*status == CL_INVALID_LINKER_OPTIONS)
		g_string_append_printf(log, "error: the driver refuses the link options %s\n",
				       link_options);
	else
		g_string_append(log, "error: the link failed, and the driver does not say why; "
				     "is a function defined twice, or not at all?\n");
	return NULL;
}

/* `*bad_options` says whether it failed for its options. */
static bool build_portable(const struct build_request *request, bool with_stored,
			   struct build_result *result, bool *bad_options, struct error *err)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(object_destroy);
	g_autofree char *own = g_strjoinv(" ", (char **)request->link_options);
	g_autofree char *link_options = g_strstrip(
		g_strjoin(" ", with_stored ? request->stored_link_options : "", own, NULL));
	cl_int status = CL_SUCCESS;

	while (objects->len < request->image_count)
		if (!add_object(objects, request, err))
			return false;

	cl_program program =
		compile_and_link(objects, with_stored ? request->stored_compile_options : "",
				 link_options, result->log, &status);
	*bad_options = status == CL_INVALID_BUILD_OPTIONS ||
		       status == CL_INVALID_COMPILER_OPTIONS || status == CL_INVALID_LINKER_OPTIONS;
	if (!check(status, "the build", err))
		return false;

	const struct object *first = objects->pdata[0];
	bool built = read_signatures(program, first->source, first->options->str,
				     result->signatures, err) &&
		     (result->native = native_code(program, err));
	DRIVER(clReleaseProgram, program);
	return built;
}

bool opencl_build(const struct build_request *request, struct build_result *result,
		  struct error *err)
{
	enum image_format format = request->images->format;
	bool is_native = format == IMAGE_NATIVE || format == IMAGE_VENDOR, bad_options = false;

	if (is_native) {
		result->native = g_bytes_ref(request->images->code);
	} else if (!build_portable(request, true, result, &bad_options, err)) {
		if (!bad_options ||
		    !(*request->stored_compile_options || *request->stored_link_options))
			return false;
		g_string_assign(result->log, STORED_OPTIONS_NOTE);
		if (!build_portable(request, false, result, &bad_options, err))
			return false;
	}

	/* If loading is going to crash or take long, it does so here and not beside the buffers. */
	cl_program loaded = program_from_native(result->native, err);
	bool built = loaded &&
		     (!is_native || read_signatures(loaded, NULL, NULL, result->signatures, err));
	if (loaded)
		DRIVER(clReleaseProgram, loaded);
	return built;
}
