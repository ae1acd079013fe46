/* From any image to a cubin and its signatures. */
#include "debug_records.h"
#include "source.h"

#include "base/words.h"
#include "format/image/bytes.h"
#include "format/image/cuda.h"

#include <string.h>

/* Each takes a pass over the PTX. */
#define MOST_GLOBALS_SOUGHT 1000

static void object_destroy(void *data)
{
	struct object *object = data;

	g_clear_pointer(&object->ptx, g_bytes_unref);
	g_clear_pointer(&object->cubin, g_bytes_unref);
	g_free(object);
}

static bool add_object(GPtrArray *objects, const struct build_request *request,
		       struct build_result *result, struct source_facts *facts, struct error *err)
{
	const struct build_image *image = &request->images[objects->len];
	g_autofree char *source = image->format == IMAGE_SOURCE ? bytes_text(image->code) : NULL;
	struct object *object = g_new0(struct object, 1);

	g_ptr_array_add(objects, object);
	switch (image->format) {
	case IMAGE_SOURCE:
		return source_compile(source, request, result, object, facts, err);
	case IMAGE_FATBIN:
		return fatbin_choose(image->code, cuda.architecture, &object->cubin, &object->ptx,
				     err);
	case IMAGE_PTX:
		object->ptx = g_bytes_ref(image->code);
		return true;
	default:
		object->cubin = g_bytes_ref(image->code);
		return true;
	}
}

static bool suits_device(GBytes *cubin, struct error *err)
{
	unsigned built_for = cubin_architecture(cubin);

	return cuda.is_assumed ||
	       (built_for / 10 == cuda.architecture / 10 && built_for <= cuda.architecture) ||
	       fail(err, ENOEXEC, "it is for sm_%u", built_for);
}

/* Takes over the cubin, which may be NULL. One that was made elsewhere may be one that does not
 * load. */
static bool adopt(GBytes *cubin, bool is_foreign, struct build_result *result, struct error *err)
{
	g_clear_pointer(&result->native, g_bytes_unref);
	g_ptr_array_set_size(result->signatures, 0);
	g_ptr_array_set_size(result->globals, 0);
	result->native = cubin;
	if (!cubin || !cubin_read(cubin, result->signatures, result->globals, err))
		return false;
	limits_work_out(cubin, result->signatures);
	return (suits_device(cubin, err) &&
		(!is_foreign || limits_try_out(cubin, result->signatures, err))) ||
	       fail_within(err, "this device, which is sm_%u, cannot load the code",
			   cuda.architecture);
}

/* A cubin that will not load may have PTX beside it. */
static bool make_native(const GPtrArray *objects, bool is_foreign, struct build_result *result,
			struct error *err)
{
	const struct object *first = objects->pdata[0];
	bool stands_alone = objects->len == 1 && first->cubin && !has_relocatable_cubin(first);

	if (stands_alone && adopt(g_bytes_ref(first->cubin), is_foreign, result, err))
		return true;
	return (!stands_alone || first->ptx) &&
	       adopt(link_objects(objects, result->log, err), false, result, err);
}

static void keep_only(const char *symbol, GPtrArray *signatures)
{
	for (unsigned i = signatures->len; i--;)
		if (!symbol ||
		    !symbols_match(symbol, ((struct signature *)signatures->pdata[i])->symbol))
			g_ptr_array_remove_index(signatures, i);
}

/* It stops at two. */
static unsigned count_mentions(const char *ptx, const char *symbol)
{
	unsigned count = 0;

	for (const char *next = ptx; count < 2 && (next = strstr(next, symbol)); next++)
		count += next > ptx && !is_name_character(next[-1]) &&
			 !is_name_character(next[strlen(symbol)]);
	return count;
}

/* Such as the constants of a class, which the compiler keeps though it has used only their values.
 */
static void mark_unused(const char *ptx, GPtrArray *globals)
{
	for (unsigned i = 0; globals->len <= MOST_GLOBALS_SOUGHT && i < globals->len; i++) {
		struct global *global = globals->pdata[i];

		global->unused = count_mentions(ptx, global->symbol) == 1;
	}
}

static void refine(const GPtrArray *objects, const struct source_facts *facts,
		   struct build_result *result)
{
	const struct object *object = objects->pdata[0];
	g_autofree char *ptx = object->ptx ? bytes_text(object->ptx) : g_strdup("");
	g_autoptr(GBytes) own_records = ptx_debug_records(ptx);

	if (objects->len == 1)
		mark_unused(ptx, result->globals);
	ptx_refine(ptx, result->signatures);
	mangled_refine(result->signatures);
	debug_records_refine(result->native, result->signatures);
	debug_records_refine(facts->debug_records ? facts->debug_records : own_records,
			     result->signatures);
}

bool cuda_build(const struct build_request *request, struct build_result *result, struct error *err)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(object_destroy);
	struct source_facts facts = { 0 };
	bool built = !*request->link_options || fail(err, ENOEXEC, "CUDA takes no link options");

	while (built && objects->len < request->image_count)
		built = add_object(objects, request, result, objects->len ? NULL : &facts, err);
	built = built && make_native(objects, request->images->format != IMAGE_SOURCE, result, err);
	if (built && *request->instance)
		keep_only(facts.instance, result->signatures);
	if (built)
		refine(objects, &facts, result);
	g_bytes_unref(facts.debug_records);
	g_free(facts.instance);
	return built;
}
