/* The signatures of kernels, as far as the driver tells them. */
#include "opencl.h"

#include <string.h>

static char *argument_text(cl_kernel kernel, unsigned index, cl_kernel_arg_info name)
{
	size_t size = 0;

	DRIVER(clGetKernelArgInfo, kernel, index, name, 0, NULL, &size);

	char *text = g_malloc0(size + 1);
	DRIVER(clGetKernelArgInfo, kernel, index, name, size, text, NULL);
	return text;
}

static uint64_t argument_number(cl_kernel kernel, unsigned index, cl_kernel_arg_info name)
{
	uint64_t value = 0;

	return DRIVER(clGetKernelArgInfo, kernel, index, name, sizeof(value), &value, NULL) ? 0
											    : value;
}

static bool is_opaque(cl_kernel kernel, unsigned index, const char *type_name)
{
	uint64_t access = argument_number(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);

	return (access && access != CL_KERNEL_ARG_ACCESS_NONE) || !strcmp(type_name, "sampler_t") ||
	       !strcmp(type_name, "queue_t") ||
	       argument_number(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER) &
		       CL_KERNEL_ARG_TYPE_PIPE;
}

/* Returns how the source would begin the pointer's type. */
static const char *read_pointer(struct parameter *parameter, uint64_t space, bool is_const,
				const char *type_name)
{
	g_autofree char *pointee = g_strchomp(g_strndup(type_name, strlen(type_name) - 1));
	struct parameter element = { 0 };

	if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
		parameter->kind = PARAMETER_LOCAL;
		return "local ";
	}
	parameter->kind = PARAMETER_BUFFER;
	parameter->read_only = is_const || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
	if (g_str_has_suffix(type_name, "*") && parameter_from_builtin(&element, pointee))
		parameter->alignment = element.size;
	if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
		return "constant ";
	return is_const ? "global const " : "global ";
}

static void read_parameter(cl_kernel kernel, unsigned index, struct parameter *parameter)
{
	g_autofree char *name = argument_text(kernel, index, CL_KERNEL_ARG_NAME);
	g_autofree char *type_name =
		g_strstrip(argument_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME));
	uint64_t space = argument_number(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
	uint64_t qualifiers = argument_number(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
	const char *prefix = "";

	if (is_opaque(kernel, index, type_name))
		parameter->kind = PARAMETER_UNSUPPORTED;
	else if (*type_name && space && space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
		prefix = read_pointer(parameter, space, qualifiers & CL_KERNEL_ARG_TYPE_CONST,
				      type_name);
	else
		parameter_from_builtin(parameter, type_name);

	bool starred = g_str_has_suffix(type_name, "*");
	if (starred)
		type_name[strlen(type_name) - 1] = '\0';

	g_autofree char *shown =
		g_strconcat(prefix, g_strchomp(type_name), starred ? " *" : "", NULL);
	parameter_set_names(parameter, name, shown);
}

static void read_limits(cl_kernel kernel, struct signature *signature)
{
	size_t most = 1, step = 1, required[3] = { 0 };

	DRIVER(clGetKernelWorkGroupInfo, kernel, opencl.device, CL_KERNEL_WORK_GROUP_SIZE,
	       sizeof(most), &most, NULL);
	DRIVER(clGetKernelWorkGroupInfo, kernel, opencl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
	       sizeof(required), required, NULL);
	DRIVER(clGetKernelWorkGroupInfo, kernel, opencl.device, CL_KERNEL_LOCAL_MEM_SIZE,
	       sizeof(signature->limits.local_bytes), &signature->limits.local_bytes, NULL);
	DRIVER(clGetKernelWorkGroupInfo, kernel, opencl.device,
	       CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof(step), &step, NULL);
	DRIVER(clGetKernelWorkGroupInfo, kernel, opencl.device, CL_KERNEL_PRIVATE_MEM_SIZE,
	       sizeof(signature->limits.private_bytes), &signature->limits.private_bytes, NULL);
	signature->limits.max_group = most;
	signature->limits.group_step = step;
	for (int axis = 0; axis < 3; axis++)
		signature->required_group[axis] = required[axis];
}

static struct signature *read_signature(cl_program program, const char *name, struct error *err)
{
	cl_int status;
	cl_kernel kernel = DRIVER(clCreateKernel, program, name, &status);
	cl_uint count = 0;

	if (!check(status, "clCreateKernel", err))
		return NULL;
	DRIVER(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);

	/* PoCL renames a kernel that is called as a built-in function is, such as "step". */
	const char *own_name = g_str_has_prefix(name, "_cl_") && name[4] ? name + 4 : name;
	struct signature *signature = signature_create(own_name, name, count);
	for (unsigned i = 0; i < count; i++)
		read_parameter(kernel, i, &signature->parameters[i]);
	read_limits(kernel, signature);
	DRIVER(clReleaseKernel, kernel);
	return signature;
}

bool read_signatures(cl_program program, const char *source, const char *options,
		     GPtrArray *signatures, struct error *err)
{
	g_autoptr(GPtrArray) untold = g_ptr_array_new();
	size_t size = 0;

	DRIVER(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);

	g_autofree char *joined = g_malloc0(size + 1);
	DRIVER(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, size, joined, NULL);

	g_auto(GStrv) names = g_strsplit(joined, ";", -1);
	for (char **name = names; *name && **name; name++) {
		struct signature *signature = read_signature(program, *name, err);

		if (!signature)
			return false;
		g_ptr_array_add(signatures, signature);
		for (unsigned i = 0; i < signature->parameter_count; i++)
			if (signature->parameters[i].kind == PARAMETER_UNTOLD &&
			    *signature->parameters[i].type_name)
				g_ptr_array_add(untold, &signature->parameters[i]);
	}
	if (source && untold->len)
		probe_types(source, options, untold);
	return true;
}
