/* Allocations. Like Intel's driver, this promises more than it has, until memory is resident. */
#include "driver.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* New memory begins with this much rubbish. */
#define SOILED_BYTES MIB

static GList *allocations;
static uint64_t resident_bytes;

struct allocation *allocation_at(const void *address)
{
	for (const GList *link = allocations; link; link = link->next) {
		struct allocation *allocation = link->data;

		if ((uintptr_t)address - (uintptr_t)allocation->start < allocation->size)
			return allocation;
	}
	return NULL;
}

struct allocation *allocation_add(enum kind kind, void *parent, struct allocation fields)
{
	struct allocation *allocation = object_create(kind, sizeof(*allocation), parent);

	fields.object = allocation->object;
	*allocation = fields;
	allocations = g_list_prepend(allocations, allocation);
	return allocation;
}

void allocation_remove(struct allocation *allocation)
{
	RETIRE(allocation->object.kind, allocation);
	allocations = g_list_remove(allocations, allocation);
	if (allocation->is_borrowed)
		return;
	if (allocation->is_resident && allocation->type == ZE_MEMORY_TYPE_DEVICE)
		resident_bytes -= allocation->size;
	munmap(allocation->start, allocation->size);
	if (allocation->is_exportable)
		RULE(!close(allocation->file), "the driver's own descriptor was closed");
}

bool make_resident(struct allocation *allocation)
{
	if (!allocation->is_resident && allocation->type == ZE_MEMORY_TYPE_DEVICE) {
		if (resident_bytes + allocation->size > MEMORY_SIZE)
			return false;
		resident_bytes += allocation->size;
	}
	allocation->is_resident = true;
	return true;
}

static const void *find_extension(const ze_base_desc_t *chain, ze_structure_type_t type)
{
	while (chain && chain->stype != type)
		chain = chain->pNext;
	return chain;
}

static void *map_existing(const struct mapping_description *mapping, size_t size)
{
	RULE(driver.is_current, "this driver does not map system memory");
	RULE(mapping->size == size, "the two sizes differ");
	RULE(!(((uintptr_t)mapping->memory | size) % sysconf(_SC_PAGESIZE)), "not whole pages");
	RULE(!allocation_at(mapping->memory) && !allocation_at((char *)mapping->memory + size - 1),
	     "the pages are mapped already");
	return mapping->memory;
}

static void *map_new(size_t size, int file)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE,
		    MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), file, 0);
}

static ze_result_t allocate(ze_context_handle_t context, ze_memory_type_t type, const void *chain,
			    size_t size, size_t alignment, void **memory)
{
	const ze_relaxed_allocation_limits_exp_desc_t *limits =
		find_extension(chain, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
	const struct mapping_description *mapping = find_extension(chain, STRUCTURE_TYPE_MAPPING);
	const ze_external_memory_export_desc_t *export =
		find_extension(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
	const ze_external_memory_import_fd_t *import =
		find_extension(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
	bool is_relaxed = limits && limits->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;

	RULE(size, "the size is 0");
	RULE(type != ZE_MEMORY_TYPE_HOST || !limits ||
		     ((const ze_base_desc_t *)chain)->pNext == limits,
	     "for host memory, the relaxed limits must be first in the chain");
	RULE(!alignment || is_power_of_two(alignment), "the alignment is no power of two");
	RULE((!export && !import) || (type == ZE_MEMORY_TYPE_DEVICE &&
				      (export ? export->flags : import->flags) ==
					      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF),
	     "only device memory is shared, and only as a dma-buf");
	RULE(!import || lseek(import->fd, 0, SEEK_END) == (off_t)size,
	     "the dma-buf has another size");
	if (size > (is_relaxed ? MEMORY_SIZE : LARGEST_PLAIN_ALLOCATION))
		return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;

	int file = export ? memfd_create("dma-buf", MFD_CLOEXEC) : import ? import->fd : -1;
	if (export && ftruncate(file, (off_t)size))
		return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
	*memory = mapping ? map_existing(mapping, size) : map_new(size, file);
	if (*memory == MAP_FAILED)
		return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
	if (!mapping && !import)
		memset(*memory, 0xa5, MIN(size, SOILED_BYTES));
	allocation_add(MEMORY, AS(CONTEXT, context),
		       (struct allocation){ .type = type,
					    .start = *memory,
					    .size = size,
					    .is_borrowed = mapping != NULL,
					    .is_exportable = export != NULL,
					    .file = file });
	return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate_device(ze_context_handle_t context,
				   const ze_device_mem_alloc_desc_t *description, size_t size,
				   size_t alignment, G_GNUC_UNUSED ze_device_handle_t device,
				   void **memory)
{
	ENTER();
	RULE(description->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, "wrong stype");
	return allocate(context, ZE_MEMORY_TYPE_DEVICE, description, size, alignment, memory);
}

static ze_result_t allocate_shared(ze_context_handle_t context,
				   const ze_device_mem_alloc_desc_t *description,
				   const ze_host_mem_alloc_desc_t *host, size_t size,
				   size_t alignment, G_GNUC_UNUSED ze_device_handle_t device,
				   void **memory)
{
	ENTER();
	RULE(description->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC &&
		     host->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
	     "wrong stype");
	return allocate(context, ZE_MEMORY_TYPE_SHARED, description, size, alignment, memory);
}

static ze_result_t allocate_host(ze_context_handle_t context,
				 const ze_host_mem_alloc_desc_t *description, size_t size,
				 size_t alignment, void **memory)
{
	ENTER();
	RULE(description->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, "wrong stype");
	return allocate(context, ZE_MEMORY_TYPE_HOST, description, size, alignment, memory);
}

static ze_result_t free_memory(ze_context_handle_t context, void *memory)
{
	LOCK();
	struct allocation *allocation = allocation_at(memory);

	RULE(allocation && allocation->start == memory &&
		     allocation->object.parent == AS(CONTEXT, context),
	     "no allocation starts there");
	allocation_remove(allocation);
	return ZE_RESULT_SUCCESS;
}

/* As Intel's do, the current driver keeps the descriptor, and the old one makes a new one. */
static ze_result_t get_allocation_properties(ze_context_handle_t context, const void *memory,
					     ze_memory_allocation_properties_t *properties,
					     G_GNUC_UNUSED ze_device_handle_t *device)
{
	ENTER();
	const struct allocation *allocation = allocation_at(memory);
	ze_external_memory_export_fd_t *export = properties->pNext;

	AS(CONTEXT, context);
	SUPPORTED(export && export->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
	RULE(allocation && allocation->is_exportable &&
		     export->flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
	     "it was not allocated for such an export");
	export->fd = driver.is_current ? allocation->file : dup(allocation->file);
	return ZE_RESULT_SUCCESS;
}

TABLE(Mem, mem, table->pfnAllocDevice = allocate_device, table->pfnAllocShared = allocate_shared,
      table->pfnAllocHost = allocate_host, table->pfnFree = free_memory,
      table->pfnGetAllocProperties = get_allocation_properties)
