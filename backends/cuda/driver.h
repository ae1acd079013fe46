/* What the files of the CUDA back end share. */
#pragma once

#include "toolkit.h"

#include "backend.h"

#include <cuda.h>

/* The newer form of this call is missing from drivers before CUDA 12.8. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

/* The device that this process has opened. */
extern struct cuda {
	int index;
	CUdevice device;
	CUcontext context;
	unsigned architecture; /* 90 for sm_90 */
	bool is_assumed;       /* a compiler was told of no device, and has found none */
	uint64_t local_memory;
	uint32_t resident_threads; /* in one compute unit */
	uint64_t granule;   /* of virtual memory; 0 if the device does not let it be managed */
	atomic_bool prints; /* some module has used printf */
} cuda;

struct region {
	_Atomic CUdeviceptr address; /* the latest, if it has grown */
	void *host;		     /* of imported memory */
	uint64_t size;
	bool is_borrowed;	/* from a client */
	bool is_joined;		/* from another worker, and so only read */
	GArray *chunks, *views; /* of virtual memory; otherwise NULL */
};

struct lane {
	CUstream stream;
	struct graph *capturing; /* or NULL */
	CUevent marks[MARK_COUNT];
	struct stopwatch {
		CUevent start, stop; /* made on first use */
		bool is_running;
	} stopwatches[MARK_COUNT];
};

/* Turns a result into an error: ENOSPC for a lack of memory, and otherwise EIO. */
bool check(CUresult result, const char *call, struct error *err);
#define CHECK(function, ...) check(DRIVER(function, __VA_ARGS__), #function, err)

/* For the threads that answer calls. */
static inline void enter_context(void)
{
	DRIVER(cuCtxSetCurrent, cuda.context);
}

static inline CUdeviceptr place_address(struct place place)
{
	const struct region *region = from_handle(place.region);

	return region ? region->address + place.offset : 0;
}

/*
 * For a compiler, which has no context: makes one for a step that needs the device, if the device
 * has room. After success, the context is to be given up again.
 */
bool context_borrow(struct error *err);
void context_give_up(void);

/* 0 if the driver does not know it. */
unsigned attribute(CUdevice device, CUdevice_attribute name);

/* Whether such a context is sure not to keep the worker from making its own. */
bool device_admits_several(void);

void cuda_drivers(GPtrArray *names);
bool cuda_list(const char *driver, GArray *devices, struct error *err);
bool cuda_open(const char *driver, unsigned index, struct device_info *info, struct error *err);
void cuda_close(void);
void cuda_open_compiler(unsigned index, const struct device_info *info);

bool cuda_build(const struct build_request *request, struct build_result *result,
		struct error *err);

/* Sets the kernels' limits from the cubin's own records. */
void limits_work_out(GBytes *cubin, GPtrArray *signatures);

/* Loads the cubin and takes the limits from the driver, unless no context can be had just now. */
bool limits_try_out(GBytes *cubin, GPtrArray *signatures, struct error *err);

struct region *cuda_allocate(enum memory_model model, bool shared, uint64_t size, uint64_t *address,
			     struct error *err);
bool cuda_grow(struct region *region, uint64_t size, uint64_t *address, struct error *err);
struct region *cuda_import(void *memory, uint64_t size, uint64_t *address, struct error *err);
int cuda_export(struct region *region, unsigned piece, uint64_t *size, struct error *err);
struct region *cuda_join(struct region *region, int fd, uint64_t size, uint64_t *address,
			 struct error *err);
struct region *cuda_borrow(const struct lent_memory *loan, uint64_t size, uint64_t *address,
			   struct error *err);
void cuda_release(struct region *region);
bool cuda_copy(struct lane *lane, const struct copy_command *copy, struct error *err);
bool cuda_fill(struct lane *lane, const struct fill_command *fill, struct error *err);

struct texture *cuda_create_texture(const struct texture_format *format, struct place place,
				    uint64_t *value, struct error *err);
void cuda_destroy_texture(struct texture *texture);
bool cuda_load_texture(struct lane *lane, struct texture *texture, struct error *err);
bool cuda_store_texture(struct lane *lane, struct texture *texture, struct error *err);
/* Where its value as a kernel's argument is. */
void *texture_argument(struct texture *texture);
void describe_textures(CUdevice device, struct device_info *info);
CUmemAllocationProp device_memory(CUdevice device);

bool cuda_allow(enum allowance allowance, uint64_t size, struct error *err);
struct module *cuda_load(GBytes *native, struct error *err);
struct kernel *cuda_kernel(struct module *module, const char *symbol, struct error *err);
struct region *cuda_global(struct module *module, const char *symbol, uint64_t *address,
			   struct error *err);
void cuda_unload(struct module *module);
enum outcome cuda_launch(struct lane *lane, const struct launch_command *launch, struct error *err);
/* Points `values` at the launch's arguments. Both lists have room for one of each. */
void list_arguments(const struct launch_command *launch, CUdeviceptr *addresses, void **values);
int kernel_attribute(const struct kernel *kernel, CUfunction_attribute attribute);
