/* What the files of the OpenCL back end share. */
#pragma once

#include "backend.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

/* Intel's, and not in the headers. */
typedef cl_int (*clGetDeviceGlobalVariablePointerINTEL_fn)(cl_device_id device, cl_program program,
							   const char *name, size_t *size,
							   void **pointer);

/* The device that this process has opened. */
extern struct opencl {
	cl_device_id device;
	cl_context context;
	cl_command_queue queue; /* for work outside the lanes */
	bool has_partial_groups;
	bool has_assertions; /* of its own, for SYCL */
	bool is_cpu;
	bool svm_is_host;  /* SVM is plain memory, which is used fine-grained */
	bool is_intel_gpu; /* with Intel's own driver */
	uint32_t intel_device_id;
	uint64_t max_allocation;
	uint64_t max_constant; /* the size of a kernel's constant buffers */

	/* NULL without Intel's unified shared memory. */
	clDeviceMemAllocINTEL_fn clDeviceMemAllocINTEL;
	clSharedMemAllocINTEL_fn clSharedMemAllocINTEL;
	clGetDeviceGlobalVariablePointerINTEL_fn
		clGetDeviceGlobalVariablePointerINTEL; /* may be NULL even with it */
	clMemFreeINTEL_fn clMemFreeINTEL;
	clEnqueueMemcpyINTEL_fn clEnqueueMemcpyINTEL;
	clEnqueueMemFillINTEL_fn clEnqueueMemFillINTEL;
	clSetKernelArgMemPointerINTEL_fn clSetKernelArgMemPointerINTEL;
} opencl;

struct region {
	enum { REGION_USM, REGION_SVM, REGION_BUFFER, REGION_HOST } kind;
	char *pointer;	/* NULL for a buffer */
	bool is_shared; /* of USM */
	cl_mem buffer;
	GArray *sub_buffers; /* or NULL; only one lane at a time uses a buffer */
	cl_mem alias; /* of memory that is no buffer, once a library has needed one; or NULL */
	cl_mem pin;   /* what keeps host memory pinned, or NULL */
	uint64_t size;
};

struct stopwatch {
	cl_event first, last; /* of the commands; `last` is NULL if there is only one */
	int64_t host_time;    /* counts if the lane's own thread did the work */
};

struct lane {
	unsigned index;
	cl_command_queue queue;
	cl_event marks[MARK_COUNT];
	/*
	 * A CPU runtime compiles at a launch of new sizes, and a marker that comes after a failure
	 * there knows nothing of it. So these keep such launches' events, until their mark passes.
	 */
	GSList *launches, *marked_launches[MARK_COUNT];
	enum { NO_WORK, MARKED_WORK, UNMARKED_WORK } work; /* that may be under way */
	unsigned latest_mark;

	struct stopwatch stopwatches[MARK_COUNT], *stopwatch; /* the one running, or NULL */
	cl_command_queue other_queue;
	bool is_timing; /* `queue` is the one with times */
};

/* Turns a status into an error: ENOSPC for a lack of memory, and otherwise EIO. */
bool check(cl_int status, const char *call, struct error *err);
#define CHECK(function, ...) check(DRIVER(function, __VA_ARGS__), #function, err)

void opencl_drivers(GPtrArray *names);
bool opencl_list(const char *driver, GArray *devices, struct error *err);
bool opencl_open(const char *driver, unsigned index, struct device_info *info, struct error *err);

bool opencl_build(const struct build_request *request, struct build_result *result,
		  struct error *err);

/* Native code is a driver's binary together with the options to load it with. */
GBytes *native_pack(GBytes *binary, const char *options);
/* Returns the binary. `*options` lives as long as `native`. */
GBytes *native_unpack(GBytes *native, const char **options);

/* Builds a program from native code, or from `source` with `options`. */
cl_program program_from_native(GBytes *native, struct error *err);
cl_program program_from_source(const char *source, const char *options, struct error *err);

/* Adds the signatures of a program. */
bool read_signatures(cl_program program, GPtrArray *signatures, struct error *err);

struct region *opencl_allocate(enum memory_model model, bool shared, uint64_t size,
			       uint64_t *address, struct error *err);
struct region *opencl_import(void *memory, uint64_t size, uint64_t *address, struct error *err);
void *opencl_pointer(const struct region *region);
void opencl_release(struct region *region);
bool opencl_copy(struct lane *lane, const struct copy_command *copy, struct error *err);
bool opencl_fill(struct lane *lane, const struct fill_command *fill, struct error *err);

struct texture *opencl_create_texture(const struct texture_format *format, struct place place,
				      uint64_t *value, struct error *err);
void opencl_destroy_texture(struct texture *texture);
bool opencl_load_texture(struct lane *lane, struct texture *texture, struct error *err);
bool opencl_store_texture(struct lane *lane, struct texture *texture, struct error *err);
bool set_image_or_sampler(cl_kernel kernel, unsigned index, const struct argument *argument,
			  struct error *err);
bool set_pointer(cl_kernel kernel, unsigned index, const struct argument *argument,
		 struct error *err);

/* What to pass for a pointer into a region that is a buffer. The region owns it. */
cl_mem buffer_for_argument(const struct argument *argument, struct error *err);
/* Comes before a launch's arguments are set, and bounds what their regions keep. It may wait. */
bool sub_buffers_make_room(struct lane *lane, const struct launch_command *launch,
			   struct error *err);
/* No command uses them any more. */
void sub_buffers_release(struct region *region);

struct module *opencl_load(GBytes *native, struct error *err);
struct kernel *opencl_kernel(struct module *module, const char *symbol, struct error *err);
struct region *opencl_global(struct module *module, const char *symbol, uint64_t *address,
			     struct error *err);
void opencl_unload(struct module *module);
enum outcome opencl_launch(struct lane *lane, const struct launch_command *launch,
			   struct error *err);
/* Only the queue can tell a bad launch from a device that an earlier one broke. */
enum outcome judge_refusal(struct lane *lane, struct error *err);

bool opencl_start_stopwatch(struct lane *lane, unsigned mark, struct error *err);
bool opencl_read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
			   struct error *err);
/* Where the next command's event goes; NULL unless a stopwatch is running. */
cl_event *stopwatch_event(struct lane *lane);
/* Before a mark is set. */
bool stopwatch_note_mark(struct lane *lane, unsigned mark, struct error *err);
