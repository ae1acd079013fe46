/* Memory as it passes between processes. Plain data. */
#pragma once

#include <stdint.h>

#define UUID_SIZE 16

/* What another process does with the descriptors of some memory. */
enum export_kind {
	EXPORT_NONE,
	EXPORT_HOST,	   /* it calls mmap() */
	EXPORT_CUDA,	   /* it has the driver map them */
	EXPORT_LEVEL_ZERO, /* it has the driver import a dma-buf, which is the only piece */
	EXPORT_KIND_COUNT,
};

struct lent_memory {
	uint32_t kind; /* an enum export_kind */
	uint8_t device[UUID_SIZE];
	uint8_t handle[64]; /* the driver's, for the allocation that it lies in */
	uint64_t offset;    /* in that allocation, or in a memory file */
};
