/* From any image to a cubin and its signatures. */
#include "driver.h"

#include "image/cuda.h"

#include <string.h>

#define LINK_LOG_SIZE (1 << 20)

static char *text_of(GBytes *bytes)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size);

	return g_strndup(size ? data : "", size);
}

static GBytes *assemble(const char *ptx, GString *log, struct error *err)
{
	g_autofree char *errors = g_malloc0(LINK_LOG_SIZE + 1);
	CUjit_option keys[] = { CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
	void *values[] = { errors, GUINT_TO_POINTER(LINK_LOG_SIZE) };
	GBytes *cubin = NULL;
	CUlinkState link;
	void *data;
	size_t size;

	if (!CHECK(cuLinkCreate, G_N_ELEMENTS(keys), keys, values, &link))
		return NULL;
	if (CHECK(cuLinkAddData, link, CU_JIT_INPUT_PTX, (void *)ptx, strlen(ptx) + 1, "image", 0,
		  NULL, NULL) &&
	    CHECK(cuLinkComplete, link, &data, &size))
		cubin = g_bytes_new(data, size);
	cuLinkDestroy(link);
	g_string_append(log, errors);
	return cubin;
}

/* Loading shows whether the cubin suits the device, and tells the kernels' limits. */
static bool try_out(GBytes *cubin, GPtrArray *signatures, struct error *err)
{
	struct module *module = cuda_load(cubin, err);
	bool loaded = module != NULL;

	for (unsigned i = 0; loaded && i < signatures->len; i++) {
		struct signature *signature = signatures->pdata[i];
		struct kernel *kernel = cuda_kernel(module, signature->symbol, err);

		loaded = kernel != NULL;
		if (!loaded)
			break;
		signature->max_group =
			kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
		signature->local_bytes =
			kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
	}
	if (module)
		cuda_unload(module);
	return loaded || fail_within(err, "this device, which is sm_%u, cannot load the code",
				     cuda.architecture);
}

bool cuda_build(const struct build_request *request, struct build_result *result, struct error *err)
{
	enum image_format format = request->format;
	g_autofree char *source = format == IMAGE_SOURCE ? text_of(request->image) : NULL;
	g_autoptr(GBytes) cubin = format == IMAGE_CUBIN || format == IMAGE_NATIVE
					  ? g_bytes_ref(request->image)
					  : NULL;
	g_autoptr(GBytes) assembly = format == IMAGE_PTX ? g_bytes_ref(request->image) : NULL;

	if (*request->link_options)
		return fail(err, ENOEXEC, "CUDA takes no link options");
	if ((source && !compile_source(source, request->compile_options, result->log, &cubin,
				       &assembly, err)) ||
	    (format == IMAGE_FATBIN &&
	     !fatbin_choose(request->image, cuda.architecture, &cubin, &assembly, err)))
		return false;

	g_autofree char *ptx = assembly ? text_of(assembly) : g_strdup("");
	if ((!cubin && !(cubin = assemble(ptx, result->log, err))) ||
	    !cubin_read(cubin, result->signatures, result->globals, err))
		return false;
	ptx_refine(ptx, result->signatures);
	mangled_refine(result->signatures, result->globals);
	if (source) {
		probe_types(source, request->compile_options, result->signatures);
		cuda_source_refine(source, result->signatures);
	}
	result->native = g_steal_pointer(&cubin);
	return try_out(result->native, result->signatures, err);
}
