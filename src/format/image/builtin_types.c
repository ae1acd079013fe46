#include "format/image/builtin_types.h"

#include <string.h>

const struct builtin builtins[] = {
	{ "char", SCALAR_I8, NULL },
	{ "uchar", SCALAR_U8, NULL },
	{ "short", SCALAR_I16, NULL },
	{ "ushort", SCALAR_U16, NULL },
	{ "int", SCALAR_I32, NULL },
	{ "uint", SCALAR_U32, NULL },
	{ "long", SCALAR_I64, NULL },
	{ "ulong", SCALAR_U64, NULL },
	{ "half", SCALAR_F16, "cl_khr_fp16" },
	{ "float", SCALAR_F32, NULL },
	{ "double", SCALAR_F64, "cl_khr_fp64" },
};

const struct width widths[] = { { "", 1 },  { "2", 2 }, { "3", 3 },
				{ "4", 4 }, { "8", 8 }, { "16", 16 } };

bool parameter_from_builtin(struct parameter *parameter, const char *type_name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
		if (!g_str_has_prefix(type_name, builtins[i].name))
			continue;
		for (size_t j = 0; j < G_N_ELEMENTS(widths); j++) {
			if (!strcmp(type_name + strlen(builtins[i].name), widths[j].suffix)) {
				parameter_set_number(parameter, builtins[i].type, widths[j].count);
				return true;
			}
		}
	}
	return false;
}
