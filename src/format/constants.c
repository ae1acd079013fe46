#include "format/constants.h"

#include "base/words.h"
#include "format/value.h"

#include <string.h>

struct parse {
	const struct description *image;
	GHashTable *values; /* from struct constant to its bits */
};

static bool parse_value(const struct constant *constant, const char *text, uint64_t *bits,
			struct error *err)
{
	enum scalar_type type = constant->type;
	const char *number = value_split_type(text, strlen(text), &type);

	if (constant->is_bool) {
		*bits = !strcmp(text, "true") || !strcmp(text, "1");
		return *bits || !strcmp(text, "false") || !strcmp(text, "0") ||
		       fail(err, EINVAL, "expected true or false, not '%.80s'", text);
	}
	if (number && (scalar_size(type) != scalar_size(constant->type) ||
		       scalar_is_integer(type) != scalar_is_integer(constant->type)))
		return fail(err, EINVAL, "expected %s, not %s", scalar_name(constant->type),
			    scalar_name(type));
	return number ? scalar_parse(type, number, strlen(number), bits, err)
		      : scalar_parse(scalar_type_for_sign(type, text), text, strlen(text), bits,
				     err);
}

static int compare_ids(const void *a, const void *b)
{
	uint32_t first = (*(struct constant *const *)a)->id,
		 second = (*(struct constant *const *)b)->id;

	return (first > second) - (first < second);
}

/* Those of a unit that a key stands for, in the order of their members. */
static GPtrArray *find_members(const struct unit *unit, const char *key)
{
	GPtrArray *members = g_ptr_array_new();
	guint64 id;
	bool is_id = g_ascii_string_to_unsigned(key, 10, 0, UINT32_MAX, &id, NULL);

	for (unsigned i = 0; i < unit->constants->len; i++) {
		struct constant *constant = unit->constants->pdata[i];

		if (is_id ? constant->id == id : *key && !strcmp(constant->name, key))
			g_ptr_array_add(members, constant);
	}
	g_ptr_array_sort(members, compare_ids);
	return members;
}

static bool parse_line(struct words words, void *data, struct error *err)
{
	const struct parse *parse = data;
	g_autoptr(GString) line = g_string_new(NULL);
	bool found = false;

	for (unsigned i = 0; i < words.count; i++)
		g_string_append(line, words.list[i]);

	char *equals = strchr(line->str, '=');
	if (!equals)
		return fail(err, EINVAL, "expected ID=VALUE or NAME=VALUE");
	*equals = '\0';

	g_auto(GStrv) texts = g_strsplit(g_strstrip(g_strdelimit(equals + 1, "()", ' ')), ",", -1);
	for (unsigned i = 0; i < parse->image->units->len; i++) {
		g_autoptr(GPtrArray) members =
			find_members(parse->image->units->pdata[i], line->str);

		if (members->len && members->len != g_strv_length(texts))
			return fail(err, EINVAL, "%s: expected %u value%s", line->str, members->len,
				    members->len > 1 ? "s with commas between" : "");
		for (unsigned j = 0; j < members->len; j++) {
			uint64_t *bits = g_new0(uint64_t, 1);

			found = true;
			g_hash_table_insert(parse->values, members->pdata[j], bits);
			if (!parse_value(members->pdata[j], g_strstrip(texts[j]), bits, err))
				return fail_within(err, "%s", line->str);
		}
	}
	return found ||
	       fail(err, EINVAL, "the image has no constant '%.80s': its file contents lists them",
		    line->str);
}

static void pack_unit(GHashTable *packed, const struct unit *unit, GHashTable *values)
{
	g_auto(GVariantBuilder) all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uay)"));
	bool any = false;

	for (unsigned i = 0; i < unit->constants->len; i++) {
		const struct constant *constant = unit->constants->pdata[i];
		const uint64_t *bits = g_hash_table_lookup(values, constant);

		any |= bits != NULL;
		if (bits)
			g_variant_builder_add(&all, "(u@ay)", constant->id,
					      g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bits,
									scalar_size(constant->type),
									1));
	}
	if (any)
		g_hash_table_insert(packed, (void *)unit,
				    g_variant_ref_sink(g_variant_builder_end(&all)));
}

GHashTable *constants_parse(GBytes *content, const struct description *image, struct error *err)
{
	g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	if (!text_each_line(content, "constants", parse_line, &(struct parse){ image, values },
			    err))
		return NULL;

	GHashTable *packed =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_variant_unref);
	for (unsigned i = 0; i < image->units->len; i++)
		pack_unit(packed, image->units->pdata[i], values);
	return packed;
}
