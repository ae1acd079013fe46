/* What the headers of Level Zero 1.8 lack, under names that newer headers do not have either. */
#pragma once

#include <level_zero/ze_api.h>

/* Since version 1.7 of the API. */
#define IN_ORDER_VERSION ZE_MAKE_VERSION(1, 7)
#define QUEUE_FLAG_IN_ORDER ZE_BIT(1)
typedef ze_result_t list_synchronize_fn(ze_command_list_handle_t list, uint64_t timeout);

/* Given this, zeMemAllocHost makes host USM out of existing pages. */
#define MAPPING_EXTENSION "ZE_extension_external_memmap_sysmem"
#define STRUCTURE_TYPE_MAPPING ((ze_structure_type_t)0x00020037)
struct mapping_description {
	ze_structure_type_t stype;
	const void *pNext;
	void *memory;
	uint64_t size;
};

/* Intel's own. */
#define MODULE_FORMAT_OPENCL_C ((ze_module_format_t)3)
typedef ze_result_t import_pointer_fn(ze_driver_handle_t driver, void *memory, size_t size);
typedef ze_result_t release_pointer_fn(ze_driver_handle_t driver, void *memory);
