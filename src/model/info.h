/* What a back end tells of a device. Plain data, passed between processes as it is. */
#pragma once

#include "model/exports.h"
#include "model/texture.h"

#include <stdbool.h>
#include <stdint.h>

/* Best first. */
enum device_kind { DEVICE_GPU, DEVICE_ACCELERATOR, DEVICE_CPU, DEVICE_KIND_COUNT };

/* How the driver hands out memory, best first. Only back ends know what each means. */
enum memory_model { MEMORY_USM, MEMORY_SVM, MEMORY_CL_MEM, MEMORY_CUDA, MEMORY_MODEL_COUNT };

/* What memory of one model can do on a device. */
struct memory_capabilities {
	bool has_addresses;   /* kernels can be given any address in it, and can store it */
	bool has_shared;      /* it also comes in a kind that migrates between host and device */
	bool reaches_host;    /* kernels that use it can use imported host memory too */
	bool lanes_overlap;   /* several lanes may use it at once */
	bool grows;	      /* a region can grow with no copy */
	bool has_slabs;	      /* several buffers may share a region */
	bool faults_past_end; /* nothing lies straight after a region, so that using it faults */
	uint8_t exports;      /* an enum export_kind */
	bool exports_any;     /* region, and not only one that was allocated for that */
	bool joins_read_only; /* no kernel can write what another worker has exported to it */
};

enum image_format {
	IMAGE_SOURCE, /* in the language of the device's back end */
	IMAGE_NATIVE, /* what a build on such a device gave */
	IMAGE_PTX,
	IMAGE_CUBIN,
	IMAGE_FATBIN,
	IMAGE_SPIRV,
	IMAGE_VENDOR,  /* compiled ahead of time for some driver; it tells nothing of itself */
	IMAGE_BITCODE, /* only the LLVM that made it can use it */
	IMAGE_FORMAT_COUNT,
};

#define CUDA_FORMATS                                                                               \
	(1U << IMAGE_SOURCE | 1U << IMAGE_NATIVE | 1U << IMAGE_PTX | 1U << IMAGE_CUBIN |           \
	 1U << IMAGE_FATBIN)

extern const char *const image_format_names[IMAGE_FORMAT_COUNT];

struct device_info {
	char name[256];
	char vendor[128];
	char platform[128];
	char api_version[128];
	char driver_version[128];
	char compilers[1024]; /* the paths of those that are no part of the driver */
	char extensions[16384];
	char details[1024]; /* further "key: value" lines of `info`, which only this back end has */
	uint8_t uuid[UUID_SIZE]; /* zeros if it is not known */
	uint32_t kind;
	uint32_t memory_models; /* a bit for each */
	struct memory_capabilities memory_capabilities[MEMORY_MODEL_COUNT];
	uint32_t image_formats; /* a bit for each */
	uint32_t compute_units;
	uint32_t alignment;
	uint32_t granularity; /* of allocations; a multiple of the alignment */
	uint32_t max_group;
	uint32_t warp_size;	 /* so many work-items can take a vote in its source; or 0 */
	uint32_t product_types;	 /* a bit for each scalar type that its library multiplies */
	uint32_t resident_items; /* in one compute unit at a time; 0 if not known */
	uint32_t max_group_sizes[3];
	uint32_t max_cluster; /* in groups; 0 without clusters */
	uint64_t max_groups[3];
	uint64_t memory;
	uint64_t max_allocation;
	uint64_t local_memory;
	uint64_t printf_buffer; /* what the driver is sure to keep of a launch's text; 0 if not
				   known */
	uint32_t max_texture_sizes[LAYOUT_COUNT]
				  [3]; /* the width first; zeros if it has none such */
	bool has_tensor_maps;
	bool has_fp16, has_fp64;
	bool has_fft, has_real_fft; /* see model/routine.h */
	bool splits_products;	    /* its library shares a long sum among work-items */
	bool has_cooperation;	    /* all groups of a launch can be made to run at once */
	bool has_partial_groups;    /* for kernels that were built for them */
	bool builds_apart;	    /* its compiler holds nothing of the device */
	bool has_templates;	    /* in its source, whose instances can be asked for by name */
	bool has_global_offset;
	bool has_dynamic_shared; /* a launch may ask for more local memory as a whole */
};
