/* What a back end tells of a device. Plain data, passed between processes as it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Best first. */
enum device_kind { DEVICE_GPU, DEVICE_ACCELERATOR, DEVICE_CPU, DEVICE_KIND_COUNT };

/* How the driver hands out memory, best first. All but cl_mem have addresses. */
enum memory_model { MEMORY_USM, MEMORY_SVM, MEMORY_CL_MEM, MEMORY_CUDA, MEMORY_MODEL_COUNT };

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

extern const char *const image_format_names[IMAGE_FORMAT_COUNT];

struct device_info {
	char name[256];
	char vendor[128];
	char platform[128];
	char api_version[128];
	char driver_version[128];
	char extensions[16384];
	char details[1024]; /* further "key: value" lines of `info`, which only this back end has */
	uint32_t kind;
	uint32_t memory_models; /* a bit for each */
	uint32_t image_formats; /* a bit for each */
	uint32_t compute_units;
	uint32_t alignment;
	uint32_t granularity; /* of allocations; a multiple of the alignment */
	uint32_t max_group;
	uint32_t max_group_sizes[3];
	uint64_t max_groups[3];
	uint64_t memory;
	uint64_t max_allocation;
	uint64_t local_memory;
	bool has_fp16, has_fp64;
	bool has_global_offset;
	bool has_dynamic_shared; /* a launch may ask for more local memory as a whole */
	bool has_shared_memory;	 /* the kind that migrates, with MEMORY_USM */
	bool reaches_host;	 /* kernels can use imported memory, but not with MEMORY_CL_MEM */
	bool grows_regions;
};
