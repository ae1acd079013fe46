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
	bool reaches;		/* no call empties the list of memory that it reaches indirectly */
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

/* A sub-buffer that this makes is added to `*temporaries`. */
static bool set_pointer(cl_kernel kernel, unsigned index, struct place place, GSList **temporaries,
			struct error *err)
{
	const struct region *region = from_handle(place.region);
	cl_mem buffer = region ? region->buffer : NULL;

	if (region && region->kind == REGION_USM)
		return CHECK(opencl.clSetKernelArgMemPointerINTEL, kernel, index,
			     region->pointer + place.offset);
	if (region && passes_as_svm(region))
		return CHECK(clSetKernelArgSVMPointer, kernel, index,
			     region->pointer + place.offset);
	if (buffer && place.offset) {
		cl_buffer_region part = { place.offset, region->size - place.offset };
		cl_int status;

		buffer = DRIVER(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &part,
				&status);
		if (!check(status, "clCreateSubBuffer", err))
			return false;
		*temporaries = g_slist_prepend(*temporaries, buffer);
	}
	return CHECK(clSetKernelArg, kernel, index, sizeof(cl_mem), &buffer);
}

static bool set_arguments(cl_kernel kernel, const struct launch_command *launch,
			  GSList **temporaries, struct error *err)
{
	for (unsigned i = 0; i < launch->argument_count; i++) {
		const struct argument *argument = &launch->arguments[i];
		const void *bytes =
			argument->kind == ARGUMENT_BYTES ? argument_bytes(launch, argument) : NULL;

		if (argument->kind == ARGUMENT_POINTER
			    ? !set_pointer(kernel, i, argument->place, temporaries, err)
			    : !CHECK(clSetKernelArg, kernel, i, argument->size, bytes))
			return fail_within(err, "argument %u", i + 1);
	}
	return true;
}

static bool set_reached(cl_kernel kernel, const struct launch_command *launch, struct error *err)
{
	static const cl_bool yes = CL_TRUE;
	g_autoptr(GPtrArray) svm = NULL;
	bool usm = false;

	if (!launch->reached_count)
		return true;
	svm = g_ptr_array_new();
	for (unsigned i = 0; i < launch->reached_count; i++) {
		const struct region *region = from_handle(launch_reached(launch)[i]);

		usm |= region->kind == REGION_USM;
		if (region->kind == REGION_SVM)
			g_ptr_array_add(svm, region->pointer);
	}
	return (!usm ||
		CHECK(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
		      sizeof(yes), &yes)) &&
	       (!svm->len || CHECK(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
				   svm->len * sizeof(void *), svm->pdata));
}

static bool enqueue(struct lane *lane, struct kernel *kernel, const struct geometry *geometry,
		    struct error *err)
{
	size_t sizes[3][3], *offset = sizes[0], *global = sizes[1], *local = sizes[2];
	cl_event own, *timed = stopwatch_event(lane), *event = timed ? timed : &own;

	for (int axis = 0; axis < 3; axis++) {
		offset[axis] = geometry->offset[axis];
		local[axis] = geometry->local[axis];
		global[axis] = geometry->groups[axis] * local[axis];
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
	struct habits old = kernel->habits[lane], new = { .reaches = launch->reached_count > 0 };

	for (unsigned i = 0; i < launch->argument_count; i++) {
		const struct region *region = from_handle(launch->arguments[i].place.region);

		if (region && passes_as_svm(region))
			new.svm_arguments ^= UINT64_C(1) << i % 64;
	}
	if ((old.svm_arguments && old.svm_arguments != new.svm_arguments) ||
	    old.reaches > new.reaches)
		drop_instance(kernel, lane);
	kernel->habits[lane] = new;
}

static void release_buffer(void *buffer)
{
	DRIVER(clReleaseMemObject, buffer);
}

enum outcome opencl_launch(struct lane *lane, const struct launch_command *launch,
			   struct error *err)
{
	struct kernel *kernel = from_handle(launch->kernel);
	GSList *temporaries = NULL;

	adopt_habits(kernel, lane->index, launch);
	lane->work = UNMARKED_WORK;

	cl_kernel own = instance(kernel, lane->index, err);
	bool accepted = own && set_arguments(own, launch, &temporaries, err) &&
			set_reached(own, launch, err) &&
			enqueue(lane, kernel, &launch->geometry, err);

	g_slist_free_full(temporaries, release_buffer);
	if (accepted)
		return ACCEPTED;
	lane_report_earlier();
	/* Only the queue can tell a bad launch from a device that an earlier one broke. */
	return CHECK(clFinish, lane->queue) ? REFUSED : FAULTED;
}
