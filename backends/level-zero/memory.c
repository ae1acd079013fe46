/* Memory of each kind, and the commands that move bytes in it. */
#include "lane.h"

#include "base/units.h"

#include <fcntl.h>
#include <unistd.h>

/* Below this, handing over to a copy engine and back is taken to cost more than it gains. */
#define SMALLEST_FOR_COPY_ENGINE (64 * KIB)
#define SCRATCH_SIZE MIB

/* For host memory, Intel's driver looks for this only at the head of the chain. */
static ze_relaxed_allocation_limits_exp_desc_t permission_before(const void *extension)
{
	return (ze_relaxed_allocation_limits_exp_desc_t){
		ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, extension,
		ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE
	};
}

static bool needs_permission(uint64_t size)
{
	return size > ze.device.properties.maxMemAllocSize && ze.device.relaxes_limits;
}

static void *allocate_host_with(const void *extension, uint64_t size, struct error *err)
{
	const ze_relaxed_allocation_limits_exp_desc_t permission = permission_before(extension);
	const ze_host_mem_alloc_desc_t host = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
						needs_permission(size) ? &permission : extension };
	void *memory;

	return CHECK(zeMemAllocHost, ze.context, &host, size, MAX_PATTERN, &memory) ? memory : NULL;
}

void *host_allocate(uint64_t size, struct error *err)
{
	return allocate_host_with(NULL, size, err);
}

void memory_free(void *memory)
{
	if (memory)
		DRIVER(zeMemFree, ze.context, memory);
}

static struct region *region_create(struct region region, uint64_t *address)
{
	*address = (uintptr_t)region.pointer;
	return g_memdup2(&region, sizeof(region));
}

static struct region *allocate_with(const void *extension, bool shared, uint64_t size,
				    uint64_t *address, struct error *err)
{
	const ze_relaxed_allocation_limits_exp_desc_t permission = permission_before(extension);
	const ze_device_mem_alloc_desc_t device = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
						    needs_permission(size) ? &permission
									   : extension };
	const ze_host_mem_alloc_desc_t host = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC };
	void *memory;

	if (shared ? !CHECK(zeMemAllocShared, ze.context, &device, &host, size, MAX_PATTERN,
			    ze.device.handle, &memory)
		   : !CHECK(zeMemAllocDevice, ze.context, &device, size, MAX_PATTERN,
			    ze.device.handle, &memory))
		return NULL;
	/* A driver promises more than it has, and failing at first use would be a fault. */
	if (!shared &&
	    !CHECK(zeContextMakeMemoryResident, ze.context, ze.device.handle, memory, size) &&
	    err->code == ENOSPC) {
		memory_free(memory);
		return NULL;
	}
	return region_create((struct region){ shared ? REGION_SHARED : REGION_DEVICE, memory },
			     address);
}

struct region *ze_allocate(G_GNUC_UNUSED enum memory_model model, bool shared, uint64_t size,
			   uint64_t *address, struct error *err)
{
	return allocate_with(NULL, shared, size, address, err);
}

static bool ask_for_descriptor(const struct region *region, int *descriptor, struct error *err)
{
	ze_external_memory_export_fd_t export = { ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, NULL,
						  ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF };
	ze_memory_allocation_properties_t properties = {
		ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, &export
	};

	if (!CHECK(zeMemGetAllocProperties, ze.context, region->pointer, &properties, NULL))
		return false;
	*descriptor = export.fd;
	return true;
}

/*
 * The dma-buf is what Intel's IPC handles wrap. A handle itself would not do: newer drivers open
 * one with the right to ptrace, and it may stand for a pool of their own, with all that lies in it.
 */
struct region *ze_allocate_exportable(uint64_t size, uint64_t *address, struct error *err)
{
	const ze_external_memory_export_desc_t export = {
		ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, NULL,
		ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF
	};
	struct region *region = allocate_with(&export, false, size, address, err);
	int again;

	if (!region)
		return NULL;
	if (!ask_for_descriptor(region, &region->descriptor, err) ||
	    !ask_for_descriptor(region, &again, err)) {
		ze_release(region);
		return NULL;
	}
	/* Newer drivers keep one descriptor. Older ones make one for each question, and forget it.
	 */
	region->size = size;
	region->owns_descriptor = again != region->descriptor;
	if (region->owns_descriptor)
		close(again);
	return region;
}

int ze_export(struct region *region, G_GNUC_UNUSED unsigned piece, uint64_t *size,
	      G_GNUC_UNUSED struct error *err)
{
	*size = region->size;
	return fcntl(region->descriptor, F_DUPFD_CLOEXEC, 0);
}

/* There is only ever one piece. */
struct region *ze_join(G_GNUC_UNUSED struct region *region, int fd, uint64_t size,
		       uint64_t *address, struct error *err)
{
	const ze_external_memory_import_fd_t import = { ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
							NULL, ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
							fd };

	return allocate_with(&import, false, size, address, err);
}

struct region *ze_import(void *memory, uint64_t size, uint64_t *address, struct error *err)
{
	const struct mapping_description mapping = { STRUCTURE_TYPE_MAPPING, NULL, memory, size };
	struct region region = { REGION_PLAIN, memory };

	if (ze.device.maps_host) {
		region = (struct region){ REGION_HOST, allocate_host_with(&mapping, size, err) };
	} else if (ze.device.zexDriverImportExternalPointer &&
		   !DRIVER(ze.device.zexDriverImportExternalPointer, ze.device.bare_driver, memory,
			   size)) {
		region.kind = REGION_PINNED;
	}
	return region.pointer ? region_create(region, address) : NULL;
}

static bool is_imported(const struct region *region)
{
	return region->kind >= REGION_HOST;
}

/* Shared memory is left out: it comes to the host by page faults, which system calls do not take.
 */
void *ze_pointer(const struct region *region)
{
	return is_imported(region) ? region->pointer : NULL;
}

void ze_release(struct region *region)
{
	if (region->kind == REGION_PINNED)
		DRIVER(ze.device.zexDriverReleaseImportedPointer, ze.device.bare_driver,
		       region->pointer);
	else if (region->kind != REGION_PLAIN)
		memory_free(region->pointer);
	if (region->owns_descriptor)
		close(region->descriptor);
	g_free(region);
}

static bool append_copy(struct lane *lane, bool on_copy_engine, void *to, const void *from,
			uint64_t size, struct error *err)
{
	struct step step;

	return lane_step(lane, on_copy_engine, &step, err) &&
	       CHECK(zeCommandListAppendMemoryCopy, step.stream->list, to, from, size, step.signal,
		     0, NULL);
}

/* Within a device's own memory, the compute engines are the faster. */
bool ze_copy(struct lane *lane, const struct copy_command *copy, struct error *err)
{
	bool crosses = is_imported(from_handle(copy->to.region)) !=
		       is_imported(from_handle(copy->from.region));

	return append_copy(
		lane, crosses && ze.device.copy.count && copy->size >= SMALLEST_FOR_COPY_ENGINE,
		place_pointer(copy->to), place_pointer(copy->from), copy->size, err);
}

/* Always on a compute engine, since a copy engine may repeat no more than one byte. */
static bool append_fill(struct lane *lane, void *to, uint64_t size, const struct fill_command *fill,
			struct error *err)
{
	struct step step;

	return lane_step(lane, false, &step, err) &&
	       CHECK(zeCommandListAppendMemoryFill, step.stream->list, to, fill->pattern,
		     fill->pattern_size, size, step.signal, 0, NULL);
}

static bool fill_by_copying(struct lane *lane, const struct fill_command *fill, struct error *err)
{
	struct stream *stream = lane->recording ? lane->recording : &lane->compute;

	if ((!stream->scratch && !(stream->scratch = host_allocate(SCRATCH_SIZE, err))) ||
	    !append_fill(lane, stream->scratch, MIN(fill->size, SCRATCH_SIZE), fill, err))
		return false;
	for (uint64_t done = 0; done < fill->size; done += SCRATCH_SIZE)
		if (!append_copy(lane, false, place_pointer(fill->to) + done, stream->scratch,
				 MIN(fill->size - done, SCRATCH_SIZE), err))
			return false;
	return true;
}

/* The driver fills only USM, from an address that the pattern divides. A global may lie anywhere.
 */
bool ze_fill(struct lane *lane, const struct fill_command *fill, struct error *err)
{
	const struct region *region = from_handle(fill->to.region);
	char *to = place_pointer(fill->to);

	return region->kind > REGION_HOST || (uintptr_t)to % fill->pattern_size
		       ? fill_by_copying(lane, fill, err)
		       : append_fill(lane, to, fill->size, fill, err);
}
