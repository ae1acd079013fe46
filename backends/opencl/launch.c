/* Loaded programs and their launches. */
#include "opencl.h"

#include <string.h>

struct module {
	cl_program program;
	GPtrArray *kernels, *globals;
};

/* What a cl_kernel remembers of a launch, and cannot be made to forget. */
struct habits {
	uint64_t svm_arguments; /* a bit for each; NVIDIA's driver then takes nothing else for it */
	unsigned reached_kinds; /* a bit for each; no call empties the list of what it reaches */
};

/* A cl_kernel holds its arguments, so each lane has its own. */
struct kernel {
	cl_program program;
	char *symbol;
	cl_kernel instances[LANE_COUNT];
	struct habits habits[LANE_COUNT];
	size_t last_sizes[LANE_COUNT][3][3];
};

static void drop_instance(struct kernel *kernel, unsigned lane)
{
	if (kernel->instances[lane])
		DRIVER(clReleaseKernel, kernel->instances[lane]);
	kernel->instances[lane] = NULL;
}

static void kernel_destroy(void *data)
{
	struct kernel *kernel = data;

	for (unsigned lane = 0; lane < LANE_COUNT; lane++)
		drop_instance(kernel, lane);
	g_free(kernel->symbol);
	g_free(kernel);
}

struct module *opencl_load(GBytes *native, struct error *err)
{
	struct module module = { .program = program_from_native(native, err) };

	if (!module.program)
		return NULL;
	module.kernels = g_ptr_array_new_with_free_func(kernel_destroy);
	module.globals = g_ptr_array_new_with_free_func(g_free);
	return g_memdup2(&module, sizeof(module));
}

void opencl_unload(struct module *module)
{
	g_ptr_array_unref(module->kernels);
	g_ptr_array_unref(module->globals);
	DRIVER(clReleaseProgram, module->program);
	g_free(module);
}

static cl_kernel instance(struct kernel *kernel, unsigned lane, struct error *err)
{
	cl_int status = CL_SUCCESS;

	if (!kernel->instances[lane])
		kernel->instances[lane] =
			DRIVER(clCreateKernel, kernel->program, kernel->symbol, &status);
	check(status, "clCreateKernel", err);
	return kernel->instances[lane];
}

struct kernel *opencl_kernel(struct module *module, const char *symbol, struct error *err)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->program = module->program;
	kernel->symbol = g_strdup(symbol);
	if (!instance(kernel, 0, err)) {
		kernel_destroy(kernel);
		return NULL;
	}
	g_ptr_array_add(module->kernels, kernel);
	return kernel;
}

struct region *opencl_global(struct module *module, const char *symbol, uint64_t *address,
			     struct error *err)
{
	struct region region = { .kind = REGION_USM };

	if (!opencl.clGetDeviceGlobalVariablePointerINTEL) {
		error_set(err, EIO, "this driver gives the host no way to reach the global %s",
			  symbol);
		return NULL;
	}
	if (!check(DRIVER(opencl.clGetDeviceGlobalVariablePointerINTEL, opencl.device,
			  module->program, symbol, &region.size, (void **)&region.pointer),
		   "looking for the global", err))
		return NULL;
	*address = (uintptr_t)region.pointer;
	g_ptr_array_add(module->globals, g_memdup2(&region, sizeof(region)));
	return module->globals->pdata[module->globals->len - 1];
}

static bool passes_as_svm(const struct region *region)
{
	return region->kind == REGION_SVM || region->kind == REGION_HOST;
}

bool set_pointer(cl_kernel kernel, unsigned index, const struct argument *argument,
		 struct error *err)
{
	struct place place = argument->place;
	const struct region *region = from_handle(place.region);

	if (region && region->kind == REGION_USM)
		return CHECK(opencl.clSetKernelArgMemPointerINTEL, kernel, index,
			     region->pointer + place.offset);
	if (region && passes_as_svm(region))
		return CHECK(clSetKernelArgSVMPointer, kernel, index,
			     region->pointer + place.offset);

	cl_mem buffer = region ? buffer_for_argument(argument, err) : NULL;
	return (buffer || !region) && CHECK(clSetKernelArg, kernel, index, sizeof(cl_mem), &buffer);
}

static bool set_arguments(cl_kernel kernel, const struct launch_command *launch, struct error *err)
{
	for (unsigned i = 0; i < launch->argument_count; i++) {
		const struct argument *argument = &launch->arguments[i];
		const void *bytes =
			argument->kind == ARGUMENT_BYTES ? argument_bytes(launch, argument) : NULL;

		if (argument->kind == ARGUMENT_POINTER ? !set_pointer(kernel, i, argument, err)
		    : argument->kind >= ARGUMENT_TEXTURE
			    ? !set_image_or_sampler(kernel, i, argument, err)
			    : !CHECK(clSetKernelArg, kernel, i, argument->size, bytes))
			return fail_within(err, "argument %u", i + 1);
	}
	return true;
}

/* Each kind of USM has a flag that lets a kernel reach it through stored addresses. */
static cl_kernel_exec_info indirect_access_flag(const struct region *region)
{
	if (region->kind == REGION_HOST)
		return CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
	return region->is_shared ? CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL
				 : CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL;
}

static bool set_reached(cl_kernel kernel, const struct launch_command *launch, struct error *err)
{
	static const cl_bool yes = CL_TRUE;
	g_autoptr(GPtrArray) svm = NULL;
	cl_kernel_exec_info last_flag = 0;

	if (!launch->reached_count)
		return true;
	svm = g_ptr_array_new();
	for (unsigned i = 0; i < launch->reached_count; i++) {
		const struct region *region = from_handle(launch_reached(launch)[i]);
		cl_kernel_exec_info flag = indirect_access_flag(region);

		if (region->kind == REGION_SVM) {
			g_ptr_array_add(svm, region->pointer);
		} else if (opencl.clDeviceMemAllocINTEL && region->pointer && flag != last_flag) {
			if (!CHECK(clSetKernelExecInfo, kernel, flag, sizeof(yes), &yes))
				return false;
			last_flag = flag;
		}
	}
	return !svm->len || CHECK(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
				  svm->len * sizeof(void *), svm->pdata);
}

static bool enqueue(struct lane *lane, struct kernel *kernel, const struct geometry *geometry,
		    struct error *err)
{
	size_t sizes[3][3], *offset = sizes[0], *global = sizes[1], *local = sizes[2];
	cl_event own, *timed = stopwatch_event(lane), *event = timed ? timed : &own;

	for (int axis = 0; axis < 3; axis++) {
		offset[axis] = geometry->offset[axis];
		local[axis] = geometry->local[axis];
		global[axis] = geometry->groups[axis] * local[axis] - geometry->missing[axis];
	}

	bool may_compile =
		opencl.is_cpu && memcmp(sizes, kernel->last_sizes[lane->index], sizeof(sizes)) != 0;
	if (!CHECK(clEnqueueNDRangeKernel, lane->queue, kernel->instances[lane->index],
		   geometry->dimensions, offset, global, geometry->driver_chooses ? NULL : local, 0,
		   NULL, may_compile ? event : timed))
		return false;
	if (may_compile) {
		memcpy(kernel->last_sizes[lane->index], sizes, sizeof(sizes));
		lane->launches = g_slist_prepend(lane->launches, *event);
	}
	return !may_compile || !timed || CHECK(clRetainEvent, *event);
}

static void adopt_habits(struct kernel *kernel, unsigned lane, const struct launch_command *launch)
{
	struct habits old = kernel->habits[lane], new = { 0 };

	for (unsigned i = 0; i < launch->reached_count; i++)
		new.reached_kinds |=
			1U << ((struct region *)from_handle(launch_reached(launch)[i]))->kind;
	for (unsigned i = 0; i < launch->argument_count; i++) {
		const struct region *region = from_handle(launch->arguments[i].place.region);

		if (region && passes_as_svm(region))
			new.svm_arguments ^= UINT64_C(1) << i % 64;
	}
	if ((old.svm_arguments && old.svm_arguments != new.svm_arguments) ||
	    old.reached_kinds & ~new.reached_kinds)
		drop_instance(kernel, lane);
	kernel->habits[lane] = new;
}

enum outcome judge_refusal(struct lane *lane, struct error *err)
{
	lane_report_earlier();
	return CHECK(clFinish, lane->queue) ? REFUSED : FAULTED;
}

enum outcome opencl_launch(struct lane *lane, const struct launch_command *launch,
			   struct error *err)
{
	struct kernel *kernel = from_handle(launch->kernel);

	if (!sub_buffers_make_room(lane, launch, err))
		return FAULTED;
	adopt_habits(kernel, lane->index, launch);
	lane->work = UNMARKED_WORK;

	cl_kernel own = instance(kernel, lane->index, err);
	if (own && set_arguments(own, launch, err) && set_reached(own, launch, err) &&
	    enqueue(lane, kernel, &launch->geometry, err))
		return ACCEPTED;
	return judge_refusal(lane, err);
}
