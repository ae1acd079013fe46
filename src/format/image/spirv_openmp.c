/* What Intel's OpenMP compiler stores in variables of a module. */
#include "format/image/spirv.h"

#include <string.h>

#define NEWEST_INFO_VERSION 7
#define MAX_LEAVES 65536
#define MAX_DEPTH 8
/* Of an entry: address, name, size, two words of flags, length of the name. */
#define ENTRY_LEAVES 6

enum { REDUCES = 1, ITEM_FOR_EACH_ITERATION = 2 };

/* Appends the id of each scalar or pointer in a constant; 0 for one that is zero. */
static void flatten(const struct spirv *module, uint32_t id, uint32_t type, int depth,
		    GArray *leaves, unsigned *budget)
{
	struct instruction value = spirv_definition(module, id),
			   layout = spirv_definition(module, type);
	bool given = value.opcode == SpvOpConstantComposite ||
		     value.opcode == SpvOpSpecConstantComposite;
	bool is_array = layout.opcode == SpvOpTypeArray;

	if (!is_array && layout.opcode != SpvOpTypeStruct) {
		g_array_append_val(leaves, id);
		return;
	}

	uint64_t count =
		is_array ? spirv_value(module, operand(layout, 3)) : MAX(layout.count, 2) - 2;
	for (uint32_t i = 0; i < count && depth < MAX_DEPTH && *budget; i++) {
		--*budget;
		flatten(module, given ? operand(value, 3 + i) : 0,
			operand(layout, is_array ? 2 : 2 + i), depth + 1, leaves, budget);
	}
}

static GArray *leaves_of(const struct spirv *module, uint32_t variable_id, unsigned budget)
{
	struct instruction variable = spirv_definition(module, variable_id);
	GArray *leaves = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	if (variable.opcode == SpvOpVariable)
		flatten(module, operand(variable, 4),
			operand(spirv_definition(module, operand(variable, 1)), 3), 0, leaves,
			&budget);
	return leaves;
}

static uint32_t variable_named(const struct spirv *module, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(module->variables, name));
}

static uint64_t leaf_value(const struct spirv *module, const GArray *leaves, uint64_t index)
{
	return index < leaves->len ? spirv_value(module, g_array_index(leaves, uint32_t, index))
				   : 0;
}

/* The version, a count, a pair for each argument; then what each version has added at the end. */
bool openmp_describe_kernel(const struct spirv *module, struct signature *signature,
			    struct error *err)
{
	g_autofree char *name = g_strconcat(signature->symbol, "_kernel_info", NULL);
	g_autoptr(GArray) info =
		leaves_of(module, variable_named(module, name), 4 * MAX_PARAMETERS);
	uint64_t version = leaf_value(module, info, 0), rest = 2 + 2 * leaf_value(module, info, 1);
	uint64_t attributes = leaf_value(module, info, rest);

	if (version > NEWEST_INFO_VERSION)
		return fail_version(err, "the OpenMP kernel's information", version);
	signature->traits |= (attributes & REDUCES ? KERNEL_REDUCES : 0) |
			     (attributes & ITEM_FOR_EACH_ITERATION ? KERNEL_ITEM_FOR_EACH : 0);
	signature->max_teams = leaf_value(module, info, rest + 1);
	signature->max_threads = leaf_value(module, info, rest + 2);
	return true;
}

/* The text that a constant pointer leads to, through casts. */
static char *text_behind(const struct spirv *module, uint32_t pointer)
{
	for (int i = 0;
	     i < MAX_DEPTH && spirv_definition(module, pointer).opcode == SpvOpSpecConstantOp; i++)
		pointer = operand(spirv_definition(module, pointer), 4);

	g_autoptr(GArray) letters = leaves_of(module, pointer, 1024);
	char *text = g_malloc0(letters->len + 1);
	for (unsigned i = 0; i < letters->len; i++)
		text[i] = (char)leaf_value(module, letters, i);
	return text;
}

void openmp_list_entries(const struct spirv *module, GPtrArray *properties)
{
	g_autoptr(GArray) table = leaves_of(
		module, variable_named(module, "__omp_offloading_entries_table"), MAX_LEAVES);

	for (unsigned i = 0; i + ENTRY_LEAVES <= table->len; i += ENTRY_LEAVES) {
		g_autofree char *name = text_behind(module, g_array_index(table, uint32_t, i + 1));

		if (*name)
			properties_add(properties, "OpenMP/offload entries", name,
				       leaf_value(module, table, i + 2), NULL);
	}
}
