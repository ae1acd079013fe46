/* xpu inspect */
#include "image.h"

#include "base/scalar.h"
#include "base/words.h"
#include "format/image/readable.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const kind_names[PARAMETER_KIND_COUNT] = {
	[PARAMETER_UNTOLD] = "untold",		 [PARAMETER_NUMBER] = "number",
	[PARAMETER_INTEGER] = "integer",	 [PARAMETER_STRUCT] = "struct",
	[PARAMETER_BUFFER] = "buffer",		 [PARAMETER_LOCAL] = "local",
	[PARAMETER_UNSUPPORTED] = "unsupported",
};

static void append_string(GString *json, const void *text)
{
	text_append_json(json, text);
}

/* The first member of an object opens it. */
static void append_key(GString *json, const char *key)
{
	g_string_append_printf(json, "%s\"%s\": ", json->str[json->len - 1] == '{' ? "" : ", ",
			       key);
}

static void append_text(GString *json, const char *key, const char *text)
{
	append_key(json, key);
	append_string(json, text);
}

static void append_number(GString *json, const char *key, uint64_t number)
{
	append_key(json, key);
	g_string_append_printf(json, "%" PRIu64, number);
}

static void append_truth(GString *json, const char *key, bool truth)
{
	append_key(json, key);
	g_string_append(json, truth ? "true" : "false");
}

/* `append` gives the members of each object. Without it, the items are strings. */
static void append_list(GString *json, const char *key, const GPtrArray *items,
			void (*append)(GString *json, const void *item))
{
	append_key(json, key);
	g_string_append_c(json, '[');
	for (unsigned i = 0; i < items->len; i++) {
		g_string_append_printf(json, "%s%s", i ? ", " : "", append ? "{" : "");
		(append ? append : append_string)(json, items->pdata[i]);
		g_string_append(json, append ? "}" : "");
	}
	g_string_append_c(json, ']');
}

static void append_parameter(GString *json, const void *item)
{
	const struct parameter *parameter = item;

	append_text(json, "name", parameter->name);
	append_text(json, "type", parameter->type_name);
	append_text(json, "kind", kind_names[parameter->kind]);
	append_number(json, "size", parameter->size);
	append_truth(json, "read_only", parameter->read_only);
}

static void append_kernel_head(GString *json, const struct signature *signature)
{
	g_autofree char *name = readable_name(signature->name);
	const uint32_t *group = signature->required_group;

	append_text(json, "name", name);
	append_text(json, "symbol", signature->symbol);
	append_key(json, "required_group");
	if (group[0])
		g_string_append_printf(json, "[%u, %u, %u]", group[0], group[1], group[2]);
	else
		g_string_append(json, "null");
}

static void append_vendor_kernel(GString *json, const void *signature)
{
	append_kernel_head(json, signature);
	append_key(json, "parameters");
	g_string_append(json, "null");
}

static void append_kernel(GString *json, const void *item)
{
	const struct signature *signature = item;
	g_autoptr(GPtrArray) parameters = g_ptr_array_new();

	for (unsigned i = 0; i < signature->parameter_count; i++)
		g_ptr_array_add(parameters, &signature->parameters[i]);
	append_kernel_head(json, signature);
	append_list(json, "parameters", parameters, append_parameter);
}

static void append_constant(GString *json, const void *item)
{
	const struct constant *constant = item;
	char value[SCALAR_TEXT_MAX + 1];

	*scalar_format(constant->type, &constant->initial, value) = '\0';
	append_number(json, "id", constant->id);
	append_text(json, "name", constant->name);
	append_text(json, "type", constant->is_bool ? "bool" : scalar_name(constant->type));
	append_text(json, "default", value);
}

static void append_global(GString *json, const void *item)
{
	const struct global *global = item;
	g_autofree char *name = readable_name(global->name);

	append_text(json, "name", name);
	append_text(json, "symbol", global->symbol);
	append_number(json, "size", global->size);
	append_truth(json, "constant", global->constant);
}

static void append_image(GString *json, const void *item)
{
	const struct unit *unit = item;

	append_text(json, "format", image_format_names[unit->format]);
	append_text(json, "target", unit->target);
	append_number(json, "size", g_bytes_get_size(unit->code));
	append_text(json, "options", unit->compile_options);
	append_text(json, "link_options", unit->link_options);
	append_list(json, "kernels", unit->signatures,
		    unit->format == IMAGE_VENDOR ? append_vendor_kernel : append_kernel);
	append_list(json, "constants", unit->constants, append_constant);
	append_list(json, "globals", unit->globals, append_global);
	append_list(json, "imports", unit->imports, NULL);
	append_list(json, "exports", unit->exports, NULL);
}

static void print_report(const struct image *image, bool as_json)
{
	g_autoptr(GString) text = g_string_new(as_json ? "{" : "");

	if (as_json) {
		append_list(text, "images", image->description->units, append_image);
		g_string_append(text, "}\n");
	} else {
		description_append_report(text, image->description);
	}
	if (!as_json && image_source(image))
		g_string_append_printf(text,
				       "  note: `xpu run %s` builds it and shows its kernels\n",
				       image->path);
	fputs(text->str, stdout);
}

int command_inspect(const struct invocation *invocation, struct error *err)
{
	struct image image;
	bool read = image_read(&image, invocation->operands->pdata[0], err);

	if (read)
		print_report(&image, invocation->json);
	image_finish(&image);
	return exit_status(read, err);
}
