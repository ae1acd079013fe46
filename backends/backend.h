/*
 * What a back end implements. It only translates: the server has checked every request, and does
 * the pooling, staging and ordering. A worker process uses one device.
 *
 * Calls on memory and modules come from several threads at once. A lane is used by one thread.
 */
#pragma once

#include "model/replay.h"
#include "model/settings.h"
#include "trace.h"

/* Each back end defines these for itself. */
struct region;
struct module;
struct kernel;
struct lane;
struct graph;
struct graph_node;

enum outcome {
	ACCEPTED,
	REFUSED, /* nothing was done, and the device is well */
	FAULTED,
};

/* It is the first member of a back end's own. One lane at a time uses it. */
struct texture {
	bool is_widened;	 /* its pixels have more channels than the buffer's */
	uint64_t version, round; /* of the buffer's bytes that it holds; see textures.h */
};

/* It is the first member of a back end's own. One lane at a time uses it. */
struct routine_plan {
	enum outcome (*run)(struct routine_plan *plan, struct lane *lane,
			    const struct routine_command *command, struct error *err);
	void (*destroy)(struct routine_plan *plan);
};

/* One for each slot, and one to spare. */
#define MARK_COUNT (LANE_SLOTS + 1)

struct build_image {
	enum image_format format;
	GBytes *code;
};

struct build_request {
	const struct build_image *images; /* the program's own, and then those to link it with */
	unsigned image_count;
	const char *const *compile_options, *const *link_options;
	/* Those that came with the image, to be left out if the driver refuses them. */
	const char *stored_compile_options, *stored_link_options;
	GVariant *constants; /* "a(uay)": ids and values */
	const char
		*instance; /* unless it is empty, the result has this kernel of a template alone */
	const char *headers; /* see struct build_call */
};

struct build_result {
	GString *log;
	GBytes *native;
	GPtrArray *signatures, *globals;
	GPtrArray *files; /* the whole paths of what it has read, where the request may not show
			     that */
};

struct backend {
	/* Appends the name of each installed driver. No driver is loaded. */
	void (*drivers)(GPtrArray *names);
	/*
	 * Appends a struct device_info for each of the driver's devices. That of one which cannot
	 * be used may be all zero but for `details`, which then says why.
	 */
	bool (*list)(const char *driver, GArray *devices, struct error *err);
	bool (*open)(const char *driver, unsigned index, struct device_info *info,
		     struct error *err);
	/* Optional. Ends the use of an idle device, upon which a debugging tool reports. */
	void (*close)(void);

	/* Optional. Stands in for `open` in a process that only builds. See struct build_call. */
	void (*open_compiler)(unsigned index, const struct device_info *info);
	/* What the user can mend goes into the log. A process makes many builds, one at a time. */
	bool (*build)(const struct build_request *request, struct build_result *result,
		      struct error *err);

	/* Device memory, or with `shared` the kind that migrates. Fails with ENOSPC if there is no
	 * room. */
	struct region *(*allocate)(enum memory_model model, bool shared, uint64_t size,
				   uint64_t *address, struct error *err);
	/* For memory that `grows`. Commands may be using the region, and its old address stays
	 * good. */
	bool (*grow)(struct region *region, uint64_t size, uint64_t *address, struct error *err);
	/* Makes whole pages of host memory usable by copies and fills, and with reaches_host by
	 * kernels. */
	struct region *(*import)(void *memory, uint64_t size, uint64_t *address, struct error *err);
	/* For memory that `exports`, but not `exports_any`. Without `export`, a memory file serves.
	 */
	struct region *(*allocate_exportable)(uint64_t size, uint64_t *address, struct error *err);
	/*
	 * For memory that `exports`. Gives a new descriptor for one of a region's pieces, and
	 * that piece's size; or -1.
	 */
	int (*export)(struct region *region, unsigned piece, uint64_t *size, struct error *err);
	/* Likewise. Adds another worker's piece, to be read, to `region`, or with NULL starts one.
	 */
	struct region *(*join)(struct region *region, int fd, uint64_t size, uint64_t *address,
			       struct error *err);
	/* Optional. Opens a client's whole allocation, which must have `size` bytes at the offset.
	 */
	struct region *(*borrow)(const struct lent_memory *loan, uint64_t size, uint64_t *address,
				 struct error *err);
	/* Where the host can use the region's memory itself; or NULL. */
	void *(*pointer)(const struct region *region);
	/* No command uses the region any more. */
	void (*release)(struct region *region);

	/* Makes one of the array at `place`. `*value` is what a struct holds of it, if any can. */
	struct texture *(*create_texture)(const struct texture_format *format, struct place place,
					  uint64_t *value, struct error *err);
	/* No command uses it any more, and its region may be gone. */
	void (*destroy_texture)(struct texture *texture);

	/*
	 * For the routines that the device's `info` offers, unless the build lacked a header. They
	 * load their library, and fail with ELIBACC and its package's name if it is missing. Each
	 * run gets `*workspace` bytes.
	 */
	struct routine_plan *(*plan_product)(const struct routine *routine, uint64_t *workspace,
					     struct error *err);
	struct routine_plan *(*plan_fft)(const struct routine *routine, uint64_t *workspace,
					 struct error *err);

	/* Optional: without it, the driver has no such limits. `err` is left alone on success. */
	bool (*allow)(enum allowance allowance, uint64_t size, struct error *err);

	struct module *(*load)(GBytes *native, struct error *err);
	/* The module owns its kernels and globals. One thread at a time asks a module.
	 */
	struct kernel *(*kernel)(struct module *module, const char *symbol, struct error *err);
	struct region *(*global)(struct module *module, const char *symbol, uint64_t *address,
				 struct error *err);
	void (*unload)(struct module *module);

	/* A lane runs its commands in order. These need not wait for them. */
	struct lane *(*lane_create)(unsigned index, struct error *err);
	enum outcome (*launch)(struct lane *lane, const struct launch_command *launch,
			       struct error *err);
	bool (*copy)(struct lane *lane, const struct copy_command *copy, struct error *err);
	bool (*fill)(struct lane *lane, const struct fill_command *fill, struct error *err);
	/* These bring a texture up to date with its array, and the array with it, where they
	 * differ. */
	bool (*load_texture)(struct lane *lane, struct texture *texture, struct error *err);
	bool (*store_texture)(struct lane *lane, struct texture *texture, struct error *err);

	/* Optional: without them, a graph's commands are submitted one by one each time. */
	bool (*capture)(struct lane *lane, struct error *err);
	/* Turns the commands since `capture`, which have not run, into a graph. */
	struct graph *(*end_capture)(struct lane *lane, struct error *err);
	bool (*run_graph)(struct lane *lane, struct graph *graph, struct error *err);
	void (*destroy_graph)(struct graph *graph);

	/*
	 * Optional: without them, launches whose values change are submitted one by one. The first
	 * gives the node of the launch that has just been captured, or NULL if it cannot be
	 * updated. The second gives it the launch's bytes, for the runs that start from now on.
	 */
	struct graph_node *(*captured_launch)(struct lane *lane,
					      const struct launch_command *launch);
	bool (*update_launch)(struct graph *graph, struct graph_node *node,
			      const struct launch_command *launch, struct error *err);

	/*
	 * Optional: without them, or if the capture fails in any way, the worker makes each test.
	 * `capture_loop` stands in for `capture`, and `capture_test` follows each round. With a
	 * `reset`, which covers just the tested number, it makes that fill before a further round.
	 */
	bool (*capture_loop)(struct lane *lane, struct error *err);
	bool (*capture_test)(struct lane *lane, const struct loop_test *test,
			     const struct fill_command *reset, bool is_last, struct error *err);
	/* Goes round until a test ends it, or `most` times. `*left` is where a u32 counts down. */
	bool (*run_loop)(struct lane *lane, struct graph *graph, uint32_t most, struct place *left,
			 struct error *err);

	/* Sets mark number `mark`, below MARK_COUNT, behind the commands so far, and starts them.
	 */
	bool (*mark)(struct lane *lane, unsigned mark, struct error *err);
	/* Tells whether the lane has passed the mark; with `block`, once it has. */
	bool (*passed)(struct lane *lane, unsigned mark, bool block, bool *passed,
		       struct error *err);

	/* For `set profile on`: times the commands from here until `mark` is next set. */
	bool (*start_stopwatch)(struct lane *lane, unsigned mark, struct error *err);
	/* The lane has passed that mark. Tells for how long the device worked, by its own clock. */
	bool (*read_stopwatch)(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
			       struct error *err);
};

/* The one that this worker is linked with. */
extern const struct backend backend;

/*
 * For a lane's thread, before it waits in the middle of a batch: reports the earlier batches, whose
 * writers must not wait for what follows them. It calls `passed`.
 */
void lane_report_earlier(void);

/* Handles are the worker's own pointers. */
static inline void *from_handle(uint64_t handle)
{
	return (void *)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr)
}

static inline const void *argument_bytes(const struct launch_command *launch,
					 const struct argument *argument)
{
	return (const char *)launch + argument->place.offset;
}

static inline struct texture *argument_texture(const struct argument *argument)
{
	return from_handle(argument->place.offset);
}
