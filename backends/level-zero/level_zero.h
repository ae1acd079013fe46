/* What the files of the Level Zero back end share. */
#pragma once

#include "backend.h"
#include "base/auto.h"
#include "newer.h"

#define FOREVER UINT64_MAX
#define INTEL 0x8086

/* Engines of one kind. */
struct engines {
	uint32_t ordinal;
	uint32_t count; /* 0 if the device has none */
};

/* A device or a sub-device, and what it and its driver offer. */
struct ze_device {
	ze_driver_handle_t driver;
	ze_device_handle_t handle;
	ze_api_version_t api_version;
	ze_device_properties_t properties;
	ze_device_compute_properties_t limits;
	uint64_t memory;
	struct engines compute, copy;
	bool links_statically, has_global_offset, maps_host, tells_pci_address;
	bool has_fp64;
	bool relaxes_limits; /* one allocation may be larger than maxMemAllocSize */

	/* NULL where the loader or the driver lacks them. */
	list_synchronize_fn *zeCommandListHostSynchronize; /* then lists can be in order too */
	import_pointer_fn *zexDriverImportExternalPointer;
	release_pointer_fn *zexDriverReleaseImportedPointer;
	ze_driver_handle_t bare_driver; /* for the zex functions, which bypass the loader */
};

/* The device that this process has opened. */
extern struct ze {
	struct ze_device device;
	ze_context_handle_t context;
	bool only_builds;
} ze;

/*
 * Turns a result into an error: ENOSPC for a lack of memory, and otherwise EIO. A lost device ends
 * a serving worker with a fault, whichever call learns of it.
 */
bool check(ze_result_t result, const char *call, struct error *err);
#define CHECK(function, ...) check(DRIVER(function, __VA_ARGS__), #function, err)

/* What a function of Level Zero lists: it is asked for the count first. Empty if it fails. */
#define LISTED(function, ...)                                                                      \
	({                                                                                         \
		GPtrArray *listed = g_ptr_array_new();                                             \
		uint32_t count = 0;                                                                \
		if (!DRIVER(function, ##__VA_ARGS__, &count, NULL))                                \
			g_ptr_array_set_size(listed, (int)count);                                  \
		if (listed->len && DRIVER(function, ##__VA_ARGS__, &count, (void *)listed->pdata)) \
			g_ptr_array_set_size(listed, 0);                                           \
		listed;                                                                            \
	})

/* Destroys a handle, if there is one. */
#define DESTROY(function, handle)                                                                  \
	do {                                                                                       \
		if (handle)                                                                        \
			DRIVER(function, handle);                                                  \
	} while (0)

void ze_drivers(GPtrArray *names);
bool ze_list(const char *driver, GArray *devices, struct error *err);
bool ze_open(const char *driver, unsigned index, struct device_info *info, struct error *err);
bool ze_create_context(struct error *err);
void ze_close(void);

/* Fills in the rest of `device` from its two handles, and `info` but for OpenCL C. */
bool device_examine(struct ze_device *device, struct device_info *info, struct error *err);

/* Memory. */

struct region {
	enum {
		REGION_DEVICE,
		REGION_SHARED,
		REGION_HOST,   /* imported as host USM */
		REGION_PINNED, /* imported for copies alone */
		REGION_PLAIN,  /* host memory that the driver does not know */
	} kind;
	char *pointer;
	/* Of memory that is exportable. */
	uint64_t size;
	int descriptor;
	bool owns_descriptor;
};

static inline char *place_pointer(struct place place)
{
	return ((const struct region *)from_handle(place.region))->pointer + place.offset;
}

/* Host USM, or NULL. */
void *host_allocate(uint64_t size, struct error *err);
void memory_free(void *memory);

struct region *ze_allocate(enum memory_model model, bool shared, uint64_t size, uint64_t *address,
			   struct error *err);
struct region *ze_import(void *memory, uint64_t size, uint64_t *address, struct error *err);
struct region *ze_allocate_exportable(uint64_t size, uint64_t *address, struct error *err);
int ze_export(struct region *region, unsigned piece, uint64_t *size, struct error *err);
struct region *ze_join(struct region *region, int fd, uint64_t size, uint64_t *address,
		       struct error *err);
void *ze_pointer(const struct region *region);
void ze_release(struct region *region);
bool ze_copy(struct lane *lane, const struct copy_command *copy, struct error *err);
bool ze_fill(struct lane *lane, const struct fill_command *fill, struct error *err);

struct texture *ze_create_texture(const struct texture_format *format, struct place place,
				  uint64_t *value, struct error *err);
void ze_destroy_texture(struct texture *texture);
bool ze_load_texture(struct lane *lane, struct texture *texture, struct error *err);
bool ze_store_texture(struct lane *lane, struct texture *texture, struct error *err);
bool set_image_or_sampler(ze_kernel_handle_t kernel, unsigned index,
			  const struct argument *argument, struct error *err);
void describe_images(const struct ze_device *device, struct device_info *info);

/* Programs. */

/* One or more of the driver's modules, linked to each other. Its native code is an "aay". */
struct module {
	GPtrArray *parts; /* ze_module_handle_t */
	GPtrArray *kernels, *globals;
};

/* A handle holds its arguments, so each lane has its own. */
struct kernel {
	ze_module_handle_t part;
	char *symbol;
	ze_kernel_handle_t instances[LANE_COUNT];
};

struct module *module_create(void);
void ze_unload(struct module *module);
DEFINE_AUTO(module, ze_unload)

/* These fail with ENOEXEC or ENOSPC. `log` may be NULL. */
bool module_add(struct module *module, ze_module_desc_t description, GString *log,
		struct error *err);
bool module_add_code(struct module *module, ze_module_format_t format, GBytes *code,
		     const char *options, GString *log, struct error *err);
bool module_add_native(struct module *module, GBytes *native, GString *log, struct error *err);
bool module_link(struct module *module, GString *log, struct error *err);

GBytes *module_native(const struct module *module, struct error *err);
GBytes *part_binary(ze_module_handle_t part, struct error *err);
/* The names belong to the part. */
GPtrArray *part_kernel_names(ze_module_handle_t part);
ze_kernel_handle_t kernel_instance(struct kernel *kernel, unsigned lane, struct error *err);

/* Builds OpenCL C that stands alone. */
struct module *module_from_source(const char *source, const char *options, struct error *err);

bool read_signatures(struct module *module, GPtrArray *signatures, struct error *err);

bool ze_build(const struct build_request *request, struct build_result *result, struct error *err);
struct module *ze_load(GBytes *native, struct error *err);
struct kernel *ze_kernel(struct module *module, const char *symbol, struct error *err);
struct region *ze_global(struct module *module, const char *symbol, uint64_t *address,
			 struct error *err);
enum outcome ze_launch(struct lane *lane, const struct launch_command *launch, struct error *err);
