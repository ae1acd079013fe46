/* What a back end tells of a device. Plain data, passed between processes as it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Best first. */
enum device_kind { DEVICE_GPU, DEVICE_ACCELERATOR, DEVICE_CPU, DEVICE_KIND_COUNT };

/* How the driver hands out memory, best first. All but cl_mem have addresses. */
enum memory_model { MEMORY_USM, MEMORY_SVM, MEMORY_CL_MEM, MEMORY_MODEL_COUNT };

enum image_format {
	IMAGE_SOURCE, /* in the language of the device's back end */
	IMAGE_NATIVE, /* what a build on such a device gave */
};

struct device_info {
	char name[256];
	char vendor[128];
	char platform[128];
	char api_version[128];
	char driver_version[128];
	char extensions[16384];
	uint32_t kind;
	uint32_t memory_models; /* a bit for each */
	uint32_t image_formats; /* a bit for each */
	uint32_t compute_units;
	uint32_t alignment;
	uint32_t max_group;
	uint32_t max_group_sizes[3];
	uint64_t max_groups[3];
	uint64_t memory;
	uint64_t max_allocation;
	uint64_t local_memory;
};
