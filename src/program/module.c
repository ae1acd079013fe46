#include "program/module.h"

#include "base/memfd.h"

#include <string.h>

static void module_destroy(struct resource *resource)
{
	struct module *module = (struct module *)resource;

	if (module->handle)
		worker_post(module->engine->worker,
			    (struct call){ .kind = CALL_UNLOAD, .handle = module->handle });
	for (unsigned i = 0; i < module->binary->signatures->len; i++)
		g_clear_pointer(&module->titles[i], g_ref_string_release);
	g_free(module->titles);
	g_free(module->kernels);
	binary_unref(module->binary);
	engine_unref(module->engine);
	g_free(module);
}

struct module *module_create(struct engine *engine, struct binary *binary)
{
	struct module *module = g_new0(struct module, 1);

	resource_init(&module->resource, module_destroy);
	module->engine = engine_ref(engine);
	module->binary = binary_ref(binary);
	module->kernels = g_new0(uint64_t, binary->signatures->len);
	module->titles = g_new0(char *, binary->signatures->len);
	return module;
}

struct module *module_ref(struct module *module)
{
	resource_ref(&module->resource);
	return module;
}

void module_unref(struct module *module)
{
	if (module)
		resource_unref(&module->resource);
}

/* Sets `*handle` by a call, unless it is set already. */
static bool obtain(struct module *module, enum call_kind kind, GBytes *content, uint64_t *handle,
		   struct error *err)
{
	if (*handle)
		return true;

	g_auto(owned_fd) fd = memfd_holding(content, err);
	struct call call = { .kind = kind, .handle = module->handle };
	struct answer answer;

	if (fd < 0 || !worker_call(module->engine->worker, call, fd, &answer, err))
		return false;
	*handle = answer.handle;
	return true;
}

bool module_prepare(struct module *module, unsigned kernel, const char *program, struct error *err)
{
	if (module->titles[kernel])
		return true;

	const struct signature *signature = module->binary->signatures->pdata[kernel];
	g_autoptr(GBytes) symbol = g_bytes_new(signature->symbol, strlen(signature->symbol));
	g_autofree char *title = g_strconcat(program, "/", signature->name, NULL);

	lock_acquire(&module->lock);
	bool ready = obtain(module, CALL_LOAD, module->binary->native, &module->handle, err) &&
		     obtain(module, CALL_KERNEL, symbol, &module->kernels[kernel], err);
	if (ready && !module->titles[kernel])
		module->titles[kernel] = g_ref_string_new(title);
	lock_release(&module->lock);
	return ready;
}
