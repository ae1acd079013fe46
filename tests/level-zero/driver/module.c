/* Modules: building, linking, native binaries and globals. */
#include "driver.h"

#include <CL/cl_ext.h>
#include <string.h>

#define LONGEST_LOG MIB
/* The runtime heeds it only as an option of the linker. */
#define FLUSH_DENORMALS "-cl-denorms-are-zero"

struct build_log {
	struct object object;
	GString *text;
};

struct input {
	ze_module_format_t format;
	const uint8_t *code;
	size_t size;
	const char *options;
	const ze_module_constants_t *constants;
};

static void release_program(void *program)
{
	clReleaseProgram(program);
}

static GString *open_log(ze_module_build_log_handle_t *handle, void *context)
{
	struct build_log *log = object_create(BUILD_LOG, sizeof(*log), context);

	if (handle)
		*handle = (ze_module_build_log_handle_t)log;
	else
		RETIRE(BUILD_LOG, log);
	return log->text = g_string_new(NULL);
}

static char *program_log(cl_program program)
{
	char *text = g_malloc0(LONGEST_LOG);

	if (program)
		clGetProgramBuildInfo(program, driver.device, CL_PROGRAM_BUILD_LOG, LONGEST_LOG - 1,
				      text, NULL);
	return text;
}

/* Returns the options that are for the runtime. It refuses in source what Intel's compiler does. */
static char *take_options(const char *options, bool is_source, struct module_traits *traits)
{
	g_auto(GStrv) words = g_strsplit(options ? options : "", " ", -1);
	bool rounds_correctly = false;

	for (char **word = words; *word; word++) {
		traits->flushes_denormals |= !strcmp(*word, FLUSH_DENORMALS);
		if (!strcmp(*word, is_source ? "-I-library-compilation" : "-library-compilation"))
			traits->exports = true;
		else if (!is_source && !strcmp(*word, "-ze-take-global-address"))
			traits->shows_globals = true;
		else if (!strcmp(*word, "-ze-opt-greater-than-4GB-buffer-required"))
			traits->has_large_offsets = true;
		else if (!strcmp(*word, "-ze-fp32-correctly-rounded-divide-sqrt"))
			rounds_correctly = true;
		else
			continue;
		**word = '\0';
	}

	g_autofree char *rest = g_strjoinv(" ", words);
	return g_strconcat(rest, rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
			   NULL);
}

/* Level Zero does not say how large a value is, and the runtime takes only the right size. */
static void set_constants(cl_program program, const ze_module_constants_t *constants)
{
	for (uint32_t i = 0; constants && i < constants->numConstants; i++) {
		size_t size = 1;

		while (clSetProgramSpecializationConstant(program, constants->pConstantIds[i], size,
							  constants->pConstantValues[i])) {
			size *= 2;
			RULE(size <= sizeof(uint64_t), "the module has no such constant");
		}
	}
}

static bool compile(GPtrArray *objects, struct input input, struct module_traits *traits,
		    GString *log)
{
	bool is_source = input.format == MODULE_FORMAT_OPENCL_C;
	g_autofree char *options = take_options(input.options, is_source, traits);

	RULE(!is_source || !input.code[input.size - 1], "source must end with a NUL");

	cl_program program =
		is_source ? clCreateProgramWithSource(driver.context, 1, (const char **)&input.code,
						      NULL, NULL)
			  : clCreateProgramWithIL(driver.context, input.code, input.size, NULL);
	if (!program)
		return false;
	g_ptr_array_add(objects, program);
	set_constants(program, input.constants);

	cl_int status =
		clCompileProgram(program, 1, &driver.device, options, 0, NULL, NULL, NULL, NULL);
	g_autofree char *said = program_log(program);
	g_string_append(log, said);
	return !status;
}

/* Returns NULL if it fails, and then sets `*said`. */
static cl_program link_objects(const GPtrArray *objects, const struct module_traits *traits,
			       char **said)
{
	cl_int status;
	cl_program program = clLinkProgram(
		driver.context, 1, &driver.device, traits->flushes_denormals ? FLUSH_DENORMALS : "",
		objects->len, (cl_program *)objects->pdata, NULL, NULL, &status);

	if (!status)
		return program;
	*said = program_log(program);
	if (program)
		clReleaseProgram(program);
	return NULL;
}

static void adopt_program(struct module *module, cl_program linked)
{
	size_t size = 0;

	clGetProgramInfo(linked, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);

	g_autofree char *names = g_malloc0(size + 1);
	clGetProgramInfo(linked, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
	module->kernel_names = g_strsplit(names, ";", -1);
	module->linked = linked;
}

/* What lacks only imports is a module all the same. */
static bool finish_objects(struct module *module, GPtrArray *objects, GString *log)
{
	g_autofree char *said = NULL;
	cl_program linked = link_objects(objects, &module->traits, &said);

	module->traits.imports = said && objects->len == 1 && strstr(said, "Symbols not found");
	if (linked)
		adopt_program(module, linked);
	else if (!module->traits.imports)
		g_string_append(log, said);
	if (module->traits.imports || (linked && module->traits.exports))
		module->compiled = g_ptr_array_steal_index(objects, 0);
	return linked || module->compiled;
}

static bool build(struct module *module, const ze_module_desc_t *description, GString *log)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(release_program);
	const ze_module_program_exp_desc_t *several = description->pNext;
	struct input input = { description->format, description->pInputModule,
			       description->inputSize, description->pBuildFlags,
			       description->pConstants };

	RULE(!several || (driver.is_current && description->format == ZE_MODULE_FORMAT_IL_SPIRV &&
			  several->stype == ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC),
	     "the driver does not link these statically");
	for (uint32_t i = 0; i < (several ? several->count : 1); i++) {
		if (several)
			input = (struct input){ input.format, several->pInputModules[i],
						several->inputSizes[i], several->pBuildFlags[i],
						several->pConstants[i] };
		if (!compile(objects, input, &module->traits, log))
			return false;
	}
	return finish_objects(module, objects, log);
}

static bool load(struct module *module, const ze_module_desc_t *description, GString *log)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(release_program);
	g_autoptr(GBytes) file = g_bytes_new(description->pInputModule, description->inputSize);
	g_autoptr(GBytes) binary = zebin_read(file, &module->traits);
	size_t size = 0;
	const unsigned char *code = binary ? g_bytes_get_data(binary, &size) : NULL;
	cl_program program = clCreateProgramWithBinary(driver.context, 1, &driver.device, &size,
						       &code, NULL, NULL);

	if (!program)
		return false;
	module->native = g_bytes_ref(file);
	g_ptr_array_add(objects, program);
	if (module->traits.imports || module->traits.exports)
		return finish_objects(module, objects, log);
	SUPPORTED(!clBuildProgram(program, 1, &driver.device, "", NULL, NULL));
	adopt_program(module, g_ptr_array_steal_index(objects, 0));
	return true;
}

static ze_result_t create_module(ze_context_handle_t context,
				 G_GNUC_UNUSED ze_device_handle_t device,
				 const ze_module_desc_t *description, ze_module_handle_t *handle,
				 ze_module_build_log_handle_t *log_handle)
{
	ENTER();
	GString *log = open_log(log_handle, AS(CONTEXT, context));
	bool is_native = description->format == ZE_MODULE_FORMAT_NATIVE;
	struct module *module = object_create(MODULE, sizeof(*module), context);

	RULE(description->stype == ZE_STRUCTURE_TYPE_MODULE_DESC, "wrong stype");
	g_mutex_unlock(&driver.lock);
	bool made = (is_native ? load : build)(module, description, log);
	g_mutex_lock(&driver.lock);
	if (!made) {
		RETIRE(MODULE, module);
		return is_native ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY
				 : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
	}
	module->globals = g_ptr_array_new_with_free_func((GDestroyNotify)allocation_remove);
	*handle = (ze_module_handle_t)module;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_module(ze_module_handle_t handle)
{
	LOCK();
	struct module *module = AS(MODULE, handle);

	g_ptr_array_unref(module->globals);
	RETIRE(MODULE, module);
	g_clear_pointer(&module->native, g_bytes_unref);
	g_strfreev(module->kernel_names);
	g_clear_pointer(&module->linked, release_program);
	g_clear_pointer(&module->compiled, release_program);
	return ZE_RESULT_SUCCESS;
}

/* The first module gets the kernels of all that are linked to it. */
static ze_result_t link_dynamically(uint32_t count, ze_module_handle_t *handles,
				    ze_module_build_log_handle_t *log_handle)
{
	ENTER();
	g_autoptr(GPtrArray) objects = g_ptr_array_new();
	struct module *first = AS(MODULE, handles[0]);
	GString *log = open_log(log_handle, first->object.parent);
	g_autofree char *said = NULL;

	SUPPORTED(!first->linked);
	for (uint32_t i = 0; i < count; i++) {
		const struct module *module = AS(MODULE, handles[i]);

		SUPPORTED(!i || module->linked);
		if (!i || module->traits.exports)
			g_ptr_array_add(objects, module->compiled);
	}

	cl_program linked = link_objects(objects, &first->traits, &said);
	if (linked)
		adopt_program(first, linked);
	else
		g_string_append(log, said);
	return linked ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
}

static ze_result_t get_imports(ze_module_handle_t handle, ze_module_properties_t *properties)
{
	ENTER();
	const struct module *module = AS(MODULE, handle);

	RULE(properties->stype == ZE_STRUCTURE_TYPE_MODULE_PROPERTIES, "wrong stype");
	properties->flags = module->traits.imports ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_kernel_names(ze_module_handle_t handle, uint32_t *count, const char **names)
{
	ENTER();
	const struct module *module = AS(MODULE, handle);

	SUPPORTED(module->linked);
	for (uint32_t i = list_count(count, names, g_strv_length(module->kernel_names)); i--;)
		names[i] = module->kernel_names[i];
	return ZE_RESULT_SUCCESS;
}

static ze_result_t give(const void *data, size_t size, size_t *room, void *out)
{
	RULE(!out || *room >= size, "the buffer is too small");
	if (out)
		memcpy(out, data, size);
	*room = size;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_native(ze_module_handle_t handle, size_t *size, uint8_t *code)
{
	ENTER();
	struct module *module = AS(MODULE, handle);

	SUPPORTED(module->linked);
	if (!module->native)
		module->native = zebin_write(module);
	return give(g_bytes_get_data(module->native, NULL), g_bytes_get_size(module->native), size,
		    code);
}

static ze_result_t get_global(ze_module_handle_t handle, const char *name, size_t *size,
			      void **pointer)
{
	ENTER();
	struct module *module = AS(MODULE, handle);
	struct allocation global = { .type = ZE_MEMORY_TYPE_DEVICE,
				     .is_borrowed = true,
				     .is_resident = true };
	cl_platform_id platform;

	clGetPlatformIDs(1, &platform, NULL);

	cl_int (*find)(cl_device_id, cl_program, const char *, size_t *, char **) =
		clGetExtensionFunctionAddressForPlatform(platform,
							 "clGetDeviceGlobalVariablePointerINTEL");
	if (!module->traits.shows_globals ||
	    find(driver.device, module->linked, name, &global.size, &global.start))
		return ZE_RESULT_ERROR_INVALID_GLOBAL_NAME;
	if (!allocation_at(global.start))
		g_ptr_array_add(module->globals, allocation_add(GLOBAL, module, global));
	if (size)
		*size = global.size;
	*pointer = global.start;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t get_log(ze_module_build_log_handle_t handle, size_t *size, char *text)
{
	LOCK();
	const struct build_log *log = AS(BUILD_LOG, handle);

	return give(log->text->str, log->text->len + 1, size, text);
}

static ze_result_t destroy_log(ze_module_build_log_handle_t handle)
{
	LOCK();
	RETIRE(BUILD_LOG, handle);
	g_string_free(((struct build_log *)handle)->text, TRUE);
	return ZE_RESULT_SUCCESS;
}

TABLE(Module, module, table->pfnCreate = create_module, table->pfnDestroy = destroy_module,
      table->pfnDynamicLink = link_dynamically, table->pfnGetProperties = get_imports,
      table->pfnGetKernelNames = get_kernel_names, table->pfnGetNativeBinary = get_native,
      table->pfnGetGlobalPointer = get_global)

TABLE(ModuleBuildLog, module_build_log, table->pfnGetString = get_log,
      table->pfnDestroy = destroy_log)
