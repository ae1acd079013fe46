/*
 * A strict Level Zero driver that runs kernels on Intel's OpenCL runtime for CPUs.
 *
 *   XPUFS_ZE_GENERATION  "current" or "old": which of Intel's drivers it is like
 *   XPUFS_ZE_RUNTIME     the runtime's library
 *   XPUFS_ZE_STATE       a directory, with these files:
 *     violations         written: each rule that was broken, after which the process aborts
 *     handles.PID        written: how many handles of each kind that process has
 *     fail.FUNCTION      read: the result that this function of the driver is to give
 *     hang               read: the next kernel loses the device, which says nothing of it
 *     stall              read: milliseconds that each kernel takes besides its own
 *     timestamp_bits     read: the width of kernel timestamps, in place of 32
 *
 * One lock guards everything. Objects are never freed, so that a destroyed one is known as such.
 */
#pragma once

#include "base/units.h"
#include "newer.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <glib.h>
#include <level_zero/ze_ddi.h>
#include <stdatomic.h>
#include <stdbool.h>

#define MEMORY_SIZE (6 * GIB)
#define LARGEST_PLAIN_ALLOCATION (4 * GIB - 8 * KIB)
#define LARGEST_GROUP 1024
#define SUB_GROUP 16
#define LOCAL_MEMORY (64 * KIB)
#define LARGEST_PATTERN 128
#define TICKS_IN_A_MICROSECOND 12

enum { COMPUTE_GROUP, COPY_GROUP, GROUP_COUNT };
extern const uint32_t engine_counts[GROUP_COUNT];

extern struct driver {
	GMutex lock;
	GCond changed;
	bool is_current, lost;
	unsigned timestamp_bits;
	cl_device_id device;
	cl_context context;
} driver;

/* Rules. */

G_NORETURN void broken(const char *function, const char *rule);
#define RULE(condition, rule) ((condition) ? (void)0 : broken(__func__, rule))
/* For what the driver does not implement, and for the runtime's own failures. */
#define SUPPORTED(condition) RULE(condition, "the test driver needs " #condition)

/* The number in that file of the state directory, or 0. */
uint64_t order(const char *name);
ze_result_t ordered_result(const char *function);

#define LOCK() g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&driver.lock)
/* Begins a function that may be ordered to fail, and that does once the device is lost. */
#define ENTER()                                                                                    \
	LOCK();                                                                                    \
	ze_result_t ordered = ordered_result(__func__);                                            \
	if (ordered)                                                                               \
	return ordered

/* Handles. */

enum kind {
	DESTROYED,
	CONTEXT,
	MEMORY,
	GLOBAL,
	IMMEDIATE_LIST,
	RECORDED_LIST,
	QUEUE,
	FENCE,
	EVENT_POOL,
	EVENT,
	MODULE,
	BUILD_LOG,
	KERNEL,
	IMAGE,
	SAMPLER,
	KIND_COUNT,
};

struct object {
	enum kind kind;
	struct object *parent;
	unsigned children;
	unsigned uses; /* by commands that have been submitted, and have not completed */
	atomic_bool is_in_call;
};

void *object_create(enum kind kind, size_t size, void *parent);
void *object_as(const char *function, void *handle, enum kind kind);
void object_destroy(const char *function, void *handle, enum kind kind);
#define AS(kind, handle) object_as(__func__, handle, kind)
#define RETIRE(kind, handle) object_destroy(__func__, handle, kind)

/* Comes before the lock, in a function that takes its handle from one thread at a time. */
struct object *object_enter(const char *function, void *handle);
void object_leave(struct object **object);
#define ALONE(handle)                                                                              \
	__attribute__((cleanup(object_leave), unused)) struct object *entered =                    \
		object_enter(__func__, handle)

/* Memory. */

struct allocation {
	struct object object;
	ze_memory_type_t type;
	char *start;
	uint64_t size;
	bool is_borrowed, is_resident;
	bool is_exportable;
	int file; /* of one that is, which stands for its dma-buf */
};

/* The one that holds this address, or NULL. */
struct allocation *allocation_at(const void *address);
struct allocation *allocation_add(enum kind kind, void *parent, struct allocation fields);
void allocation_remove(struct allocation *allocation);
/* Returns false if there is no room. */
bool make_resident(struct allocation *allocation);

/* Programs. */

struct module {
	struct object object;
	cl_program compiled; /* only while it may take part in a dynamic link */
	cl_program linked;   /* NULL while it lacks an import */
	struct module_traits {
		bool exports, imports, has_large_offsets, shows_globals, flushes_denormals;
	} traits;
	GStrv kernel_names;
	GBytes *native;
	GPtrArray *globals;
};

/* Like Intel's: an ELF file that describes the kernels' parameters. */
GBytes *zebin_write(const struct module *module);
/* Returns the runtime's own binary, or NULL. */
GBytes *zebin_read(GBytes *file, struct module_traits *traits);

struct parameter {
	enum { BY_VALUE, POINTER, LOCAL_ARRAY, OPAQUE } kind;
	size_t size;
};

/* Finds it out by trying, since the runtime tells nothing of SPIR-V. Overwrites the argument. */
struct parameter parameter_of(cl_kernel kernel, unsigned index);

/* Images. */

struct image {
	struct object object;
	cl_mem image, pixels;
	size_t region[3], size;
};

struct sampler_object {
	struct object object;
	cl_sampler sampler;
};

ze_result_t get_image_properties(ze_device_handle_t device,
				 ze_device_image_properties_t *properties);
/* The object must be an image or a sampler. */
void set_opaque_argument(cl_kernel kernel, unsigned index, struct object *object);

/* Commands. */

struct event {
	struct object object;
	ze_event_pool_flags_t pool_flags;
	uint32_t index;
	ze_event_scope_flags_t signal_scope, wait_scope;
	enum { UNSIGNALLED, PROMISED, SIGNALLED } state;
	ze_kernel_timestamp_data_t times;
};

struct command {
	enum { BARRIER, WAIT, COPY, COPY_IMAGE, FILL, LAUNCH } kind;
	struct event *signal, *awaited;
	GPtrArray *used; /* struct object */

	char *to;
	const char *from;
	size_t size, pattern_size;
	uint8_t pattern[LARGEST_PATTERN];
	size_t rows, to_pitch, from_pitch; /* of a copy; `size` is that of a row */
	struct image *image;		   /* in the place of `to` or of `from` */

	cl_kernel kernel; /* with its arguments */
	size_t offset[3], global[3], local[3];
};

/* Counted by g_rc_box. */
struct command *command_create(struct command fields);
void command_unref(void *command);

void copy_image(cl_command_queue queue, const struct command *command);

/* Fills in a launch from the state of the kernel. */
void kernel_prepare(ze_kernel_handle_t handle, const ze_group_count_t *count,
		    struct command *command);

/* A thread that runs commands, late and in as wrong an order as they allow. */
struct engine *engine_start(uint32_t group, bool in_order);
void engine_stop(struct engine *engine);
ze_result_t engine_submit(struct engine *engine, struct command *command);
bool engine_is_idle(const void *engine);

void output_hold(void);
void output_release(void);

bool event_is_signalled(const void *event);
/* Waits as the host does, with the lock held. */
ze_result_t await(bool (*is_done)(const void *subject), const void *subject, uint64_t timeout);

/* Asked for the count or for the items, as every listing function is. Gives how many to write. */
static inline uint32_t list_count(uint32_t *count, const void *items, uint32_t total)
{
	*count = *count && items ? MIN(*count, total) : total;
	return items ? *count : 0;
}

/* Defines a function that the loader asks for a table of the driver's functions. */
#define TABLE(name, type, ...)                                                                     \
	ze_result_t zeGet##name##ProcAddrTable(G_GNUC_UNUSED ze_api_version_t version,             \
					       ze_##type##_dditable_t *table)                      \
	{                                                                                          \
		__VA_ARGS__;                                                                       \
		return ZE_RESULT_SUCCESS;                                                          \
	}
