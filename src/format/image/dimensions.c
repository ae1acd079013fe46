#include "format/image/dimensions.h"

#include <string.h>

static const struct {
	const char *opencl, *spirv;
	enum question question;
} built_ins[] = {
	{ "get_global_id", "__spirv_BuiltInGlobalInvocationId", ASKS_FIRST },
	{ "get_local_id", "__spirv_BuiltInLocalInvocationId", ASKS_FIRST },
	{ "get_group_id", "__spirv_BuiltInWorkgroupId", ASKS_FIRST },
	{ "get_global_size", "__spirv_BuiltInGlobalSize", ASKS_FIRST },
	{ "get_local_size", "__spirv_BuiltInWorkgroupSize", ASKS_FIRST },
	{ "get_enqueued_local_size", "__spirv_BuiltInEnqueuedWorkgroupSize", ASKS_FIRST },
	{ "get_num_groups", "__spirv_BuiltInNumWorkgroups", ASKS_FIRST },
	{ "get_global_offset", "__spirv_BuiltInGlobalOffset", ASKS_FIRST },
	{ "get_global_linear_id", "__spirv_BuiltInGlobalLinearId", ASKS_LINEAR },
	{ "get_local_linear_id", "__spirv_BuiltInLocalInvocationIndex", ASKS_LINEAR },
	{ "get_work_dim", "__spirv_BuiltInWorkDim", ASKS_OTHER },
};

unsigned built_in_question(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++)
		if (!strcmp(name, built_ins[i].opencl) || !strcmp(name, built_ins[i].spirv))
			return built_ins[i].question;
	return 0;
}

const char *built_in_with_question(unsigned index)
{
	return index < G_N_ELEMENTS(built_ins) ? built_ins[index].opencl : NULL;
}
