/* Modules, their kernels and their globals. */
#include "level_zero.h"

#include <string.h>

/* Intel's compiler lists the table of a module's symbols among its kernels. */
#define SYMBOL_TABLE "Intel_Symbol_Table_Void_Program"

static void destroy_part(void *part)
{
	DRIVER(zeModuleDestroy, part);
}

static void kernel_destroy(void *data)
{
	struct kernel *kernel = data;

	for (unsigned lane = 0; lane < LANE_COUNT; lane++)
		DESTROY(zeKernelDestroy, kernel->instances[lane]);
	g_free(kernel->symbol);
	g_free(kernel);
}

struct module *module_create(void)
{
	struct module module = { g_ptr_array_new_with_free_func(destroy_part),
				 g_ptr_array_new_with_free_func(kernel_destroy),
				 g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&module, sizeof(module));
}

void ze_unload(struct module *module)
{
	g_ptr_array_unref(module->globals);
	g_ptr_array_unref(module->kernels);
	g_ptr_array_unref(module->parts);
	g_free(module);
}

/* Takes over `handle`. */
static void take_log(ze_module_build_log_handle_t handle, GString *log)
{
	size_t size = 0;

	if (log && handle && !DRIVER(zeModuleBuildLogGetString, handle, &size, NULL)) {
		g_autofree char *text = g_malloc0(size + 1);

		DRIVER(zeModuleBuildLogGetString, handle, &size, text);
		g_string_append(log, text);
	}
	DESTROY(zeModuleBuildLogDestroy, handle);
}

static bool blame_code(struct error *err)
{
	if (err->code != ENOSPC)
		err->code = ENOEXEC;
	return false;
}

bool module_add(struct module *module, ze_module_desc_t description, GString *log,
		struct error *err)
{
	ze_module_build_log_handle_t said = NULL;
	ze_module_handle_t part;

	description.stype = ZE_STRUCTURE_TYPE_MODULE_DESC;

	bool made = CHECK(zeModuleCreate, ze.context, ze.device.handle, &description, &part,
			  log ? &said : NULL);
	take_log(said, log);
	if (made)
		g_ptr_array_add(module->parts, part);
	return made || blame_code(err);
}

bool module_add_code(struct module *module, ze_module_format_t format, GBytes *code,
		     const char *options, GString *log, struct error *err)
{
	return module_add(module,
			  (ze_module_desc_t){ .format = format,
					      .inputSize = g_bytes_get_size(code),
					      .pInputModule = g_bytes_get_data(code, NULL),
					      .pBuildFlags = options },
			  log, err);
}

bool module_add_native(struct module *module, GBytes *native, GString *log, struct error *err)
{
	g_autoptr(GVariant) binaries = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING_ARRAY, native, FALSE));

	for (size_t i = 0; i < g_variant_n_children(binaries); i++) {
		g_autoptr(GVariant) binary = g_variant_get_child_value(binaries, i);
		/* A copy, since drivers expect it to be aligned. */
		g_autoptr(GBytes) code =
			g_bytes_new(g_variant_get_data(binary), g_variant_get_size(binary));

		if (!module_add_code(module, ZE_MODULE_FORMAT_NATIVE, code, "", log, err))
			return false;
	}
	return true;
}

bool module_link(struct module *module, GString *log, struct error *err)
{
	ze_module_build_log_handle_t said = NULL;
	bool imports = false;

	for (unsigned i = 0; i < module->parts->len; i++) {
		ze_module_properties_t properties = { ZE_STRUCTURE_TYPE_MODULE_PROPERTIES };

		if (!CHECK(zeModuleGetProperties, module->parts->pdata[i], &properties))
			return false;
		imports |= properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS;
	}

	bool linked =
		!imports || CHECK(zeModuleDynamicLink, module->parts->len,
				  (ze_module_handle_t *)module->parts->pdata, log ? &said : NULL);
	/* The log of a link that succeeds only lists addresses. */
	take_log(said, linked ? NULL : log);
	return linked || blame_code(err);
}

struct module *ze_load(GBytes *native, struct error *err)
{
	AUTO(module) module = module_create();

	return module_add_native(module, native, NULL, err) && module_link(module, NULL, err)
		       ? g_steal_pointer(&module)
		       : NULL;
}

struct module *module_from_source(const char *source, const char *options, struct error *err)
{
	g_autoptr(GBytes) code = g_bytes_new_static(source, strlen(source) + 1);
	AUTO(module) module = module_create();

	return module_add_code(module, MODULE_FORMAT_OPENCL_C, code, options, NULL, err) &&
			       module_link(module, NULL, err)
		       ? g_steal_pointer(&module)
		       : NULL;
}

GBytes *part_binary(ze_module_handle_t part, struct error *err)
{
	size_t size = 0;

	if (!CHECK(zeModuleGetNativeBinary, part, &size, NULL))
		return NULL;

	g_autofree uint8_t *code = g_malloc(size);
	return CHECK(zeModuleGetNativeBinary, part, &size, code)
		       ? g_bytes_new_take(g_steal_pointer(&code), size)
		       : NULL;
}

GBytes *module_native(const struct module *module, struct error *err)
{
	g_auto(GVariantBuilder) builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_BYTESTRING_ARRAY);

	for (unsigned i = 0; i < module->parts->len; i++) {
		g_autoptr(GBytes) code = part_binary(module->parts->pdata[i], err);

		if (!code)
			return NULL;
		g_variant_builder_add_value(
			&builder, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, code, TRUE));
	}

	g_autoptr(GVariant) binaries = g_variant_ref_sink(g_variant_builder_end(&builder));
	return g_variant_get_data_as_bytes(binaries);
}

GPtrArray *part_kernel_names(ze_module_handle_t part)
{
	GPtrArray *names = LISTED(zeModuleGetKernelNames, part);
	unsigned index;

	if (g_ptr_array_find_with_equal_func(names, SYMBOL_TABLE, g_str_equal, &index))
		g_ptr_array_remove_index(names, index);
	return names;
}

ze_kernel_handle_t kernel_instance(struct kernel *kernel, unsigned lane, struct error *err)
{
	const ze_kernel_desc_t description = { ZE_STRUCTURE_TYPE_KERNEL_DESC,
					       .pKernelName = kernel->symbol };
	ze_kernel_handle_t made;

	if (!kernel->instances[lane] && CHECK(zeKernelCreate, kernel->part, &description, &made))
		kernel->instances[lane] = made;
	return kernel->instances[lane];
}

struct kernel *ze_kernel(struct module *module, const char *symbol, struct error *err)
{
	for (unsigned i = 0; i < module->parts->len; i++) {
		g_autoptr(GPtrArray) names = part_kernel_names(module->parts->pdata[i]);

		if (!g_ptr_array_find_with_equal_func(names, symbol, g_str_equal, NULL))
			continue;

		struct kernel *kernel = g_new(struct kernel, 1);
		*kernel = (struct kernel){ module->parts->pdata[i], g_strdup(symbol) };
		g_ptr_array_add(module->kernels, kernel);
		return kernel_instance(kernel, 0, err) ? kernel : NULL;
	}
	error_set(err, ENOEXEC, "the driver has no kernel %s", symbol);
	return NULL;
}

struct region *ze_global(struct module *module, const char *symbol, uint64_t *address,
			 struct error *err)
{
	for (unsigned i = 0; i < module->parts->len; i++) {
		struct region region = { REGION_DEVICE };

		if (!CHECK(zeModuleGetGlobalPointer, module->parts->pdata[i], symbol, NULL,
			   (void **)&region.pointer))
			continue;
		*address = (uintptr_t)region.pointer;
		g_ptr_array_add(module->globals, g_memdup2(&region, sizeof(region)));
		return module->globals->pdata[module->globals->len - 1];
	}
	error_set(err, EIO, "the driver gives the host no way to reach the global %s", symbol);
	return NULL;
}
