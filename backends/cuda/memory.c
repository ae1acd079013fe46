/*
 * Device memory is made of chunks, mapped end to end in a range of addresses. To grow, a region
 * gets another chunk, and a larger range if need be. The old range stays, for commands under way.
 * A range ends in a granule that is never mapped, so that a kernel that runs past the end faults.
 *
 * A device without virtual memory management has plain allocations, which do neither. So has a
 * region whose size is no multiple of the granule.
 */
#include "driver.h"

#include <string.h>

/* Addresses cost nothing, and each new range has to map every chunk again. */
#define RANGE_GROWTH 8

struct chunk {
	CUmemGenericAllocationHandle handle;
	uint64_t offset, size;
};

struct view {
	CUdeviceptr address;
	uint64_t size;	      /* without the last granule */
	unsigned chunk_count; /* mapped */
};

/* Held while any region's list of chunks changes, and while an export reads one. */
static GMutex chunks_lock;

CUmemAllocationProp device_memory(CUdevice device)
{
	bool exports =
		attribute(device, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);

	return (CUmemAllocationProp){
		.type = CU_MEM_ALLOCATION_TYPE_PINNED,
		.requestedHandleTypes = exports ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
						: CU_MEM_HANDLE_TYPE_NONE,
		.location = { .type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device }
	};
}

static const struct chunk *chunk_at(const struct region *region, unsigned index)
{
	return &g_array_index(region->chunks, struct chunk, index);
}

static void unmap_from(const struct region *region, struct view *view, unsigned first)
{
	while (view->chunk_count > first) {
		const struct chunk *chunk = chunk_at(region, --view->chunk_count);

		DRIVER(cuMemUnmap, view->address + chunk->offset, chunk->size);
	}
}

/* Maps the chunks that the view lacks: all of them, or none. */
static bool map_chunks(const struct region *region, struct view *view, struct error *err)
{
	const CUmemAccessDesc access = { device_memory(cuda.device).location,
					 region->is_joined ? CU_MEM_ACCESS_FLAGS_PROT_READ
							   : CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
	unsigned first = view->chunk_count;
	bool mapped = true;

	while (mapped && view->chunk_count < region->chunks->len) {
		const struct chunk *chunk = chunk_at(region, view->chunk_count);
		CUdeviceptr address = view->address + chunk->offset;

		mapped = CHECK(cuMemMap, address, chunk->size, 0, chunk->handle, 0);
		view->chunk_count += mapped;
		mapped = mapped && CHECK(cuMemSetAccess, address, chunk->size, &access, 1);
	}
	if (!mapped)
		unmap_from(region, view, first);
	return mapped;
}

static bool map_region(struct region *region, uint64_t size, struct error *err)
{
	GArray *views = region->views;
	struct view *last = views->len ? &g_array_index(views, struct view, views->len - 1) : NULL;
	struct view view = { .size = last ? RANGE_GROWTH * size : size };

	if (last && size <= last->size)
		return map_chunks(region, last, err);
	if (!CHECK(cuMemAddressReserve, &view.address, view.size + cuda.granule, 0, 0, 0))
		return false;
	if (!map_chunks(region, &view, err)) {
		DRIVER(cuMemAddressFree, view.address, view.size + cuda.granule);
		return false;
	}
	g_array_append_val(views, view);
	region->address = view.address;
	return true;
}

static struct region *empty_region(void)
{
	struct region *region = g_new0(struct region, 1);

	region->chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
	region->views = g_array_new(FALSE, FALSE, sizeof(struct view));
	return region;
}

/* Takes over the chunk's handle. */
static bool add_chunk(struct region *region, struct chunk chunk, uint64_t *address,
		      struct error *err)
{
	g_mutex_lock(&chunks_lock);
	g_array_append_val(region->chunks, chunk);
	g_mutex_unlock(&chunks_lock);
	if (!map_region(region, chunk.offset + chunk.size, err)) {
		g_array_set_size(region->chunks, region->chunks->len - 1);
		DRIVER(cuMemRelease, chunk.handle);
		return false;
	}
	region->size += chunk.size;
	*address = region->address;
	return true;
}

bool cuda_grow(struct region *region, uint64_t size, uint64_t *address, struct error *err)
{
	CUmemAllocationProp properties = device_memory(cuda.device);
	struct chunk chunk = { .offset = region->size, .size = size - region->size };

	enter_context();
	return CHECK(cuMemCreate, &chunk.handle, chunk.size, &properties, 0) &&
	       add_chunk(region, chunk, address, err);
}

static struct region *allocate_plain(uint64_t size, uint64_t *address, struct error *err)
{
	CUdeviceptr allocated;

	enter_context();
	if (!CHECK(cuMemAlloc, &allocated, size))
		return NULL;

	struct region *region = g_new0(struct region, 1);
	region->size = size;
	region->address = *address = allocated;
	return region;
}

struct region *cuda_allocate(G_GNUC_UNUSED enum memory_model model, G_GNUC_UNUSED bool shared,
			     uint64_t size, uint64_t *address, struct error *err)
{
	if (!cuda.granule || size % cuda.granule)
		return allocate_plain(size, address, err);

	struct region *region = empty_region();
	if (!cuda_grow(region, size, address, err))
		g_clear_pointer(&region, cuda_release);
	return region;
}

int cuda_export(struct region *region, unsigned piece, uint64_t *size, struct error *err)
{
	int fd = -1;

	g_mutex_lock(&chunks_lock);
	struct chunk chunk = *chunk_at(region, piece);
	g_mutex_unlock(&chunks_lock);

	*size = chunk.size;
	enter_context();
	return CHECK(cuMemExportToShareableHandle, &fd, chunk.handle,
		     CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)
		       ? fd
		       : -1;
}

/* Mapping fails if the memory is that of another GPU, which is no peer of this one. */
struct region *cuda_join(struct region *region, int fd, uint64_t size, uint64_t *address,
			 struct error *err)
{
	struct region *joined = region ? region : empty_region();
	struct chunk chunk = { .offset = joined->size, .size = size };

	joined->is_joined = true;
	enter_context();
	if (CHECK(cuMemImportFromShareableHandle, &chunk.handle, from_handle(fd),
		  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) &&
	    add_chunk(joined, chunk, address, err))
		return joined;
	if (!region)
		cuda_release(joined);
	return NULL;
}

struct region *cuda_borrow(const struct lent_memory *loan, uint64_t size, uint64_t *address,
			   struct error *err)
{
	CUipcMemHandle handle;
	CUdeviceptr opened;
	size_t total = 0;

	G_STATIC_ASSERT(sizeof(handle) == sizeof(loan->handle));
	memcpy(&handle, loan->handle, sizeof(handle));
	enter_context();
	/* The trace cannot show a struct. */
	if (!check(DRIVER_FUNCTION(cuIpcOpenMemHandle)(&opened, handle,
						       CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
		   "cuIpcOpenMemHandle", err))
		return NULL;

	struct region *region = g_new0(struct region, 1);
	region->is_borrowed = true;
	region->address = *address = opened;
	if (!CHECK(cuMemGetAddressRange, NULL, &total, opened) ||
	    !((loan->offset <= total && size <= total - loan->offset) ||
	      fail(err, EIO, "the array goes past the end of its allocation")))
		g_clear_pointer(&region, cuda_release);
	return region;
}

struct region *cuda_import(void *memory, uint64_t size, uint64_t *address, struct error *err)
{
	CUdeviceptr mapped;

	enter_context();
	if (!CHECK(cuMemHostRegister, memory, size, CU_MEMHOSTREGISTER_DEVICEMAP))
		return NULL;
	if (!CHECK(cuMemHostGetDevicePointer, &mapped, memory, 0)) {
		DRIVER(cuMemHostUnregister, memory);
		return NULL;
	}

	struct region *region = g_new0(struct region, 1);
	region->host = memory;
	region->address = *address = mapped;
	return region;
}

static void release_virtual(struct region *region)
{
	for (unsigned i = 0; i < region->views->len; i++) {
		struct view *view = &g_array_index(region->views, struct view, i);

		unmap_from(region, view, 0);
		DRIVER(cuMemAddressFree, view->address, view->size + cuda.granule);
	}
	for (unsigned i = 0; i < region->chunks->len; i++)
		DRIVER(cuMemRelease, chunk_at(region, i)->handle);
	g_array_unref(region->views);
	g_array_unref(region->chunks);
}

void cuda_release(struct region *region)
{
	enter_context();
	if (region->host)
		DRIVER(cuMemHostUnregister, region->host);
	else if (region->is_borrowed)
		DRIVER(cuIpcCloseMemHandle, region->address);
	else if (region->chunks)
		release_virtual(region);
	else
		DRIVER(cuMemFree, region->address);
	g_free(region);
}

bool cuda_copy(struct lane *lane, const struct copy_command *copy, struct error *err)
{
	return CHECK(cuMemcpyAsync, place_address(copy->to), place_address(copy->from), copy->size,
		     lane->stream);
}

/* The driver repeats at most four bytes. A wider pattern is written once, and then doubled. */
static bool fill_words(CUstream stream, CUdeviceptr to, const struct fill_command *fill,
		       struct error *err)
{
	uint32_t words[MAX_PATTERN / 4];

	memcpy(words, fill->pattern, fill->pattern_size);
	if (!memcmp(words, words + 1, fill->pattern_size - 4))
		return CHECK(cuMemsetD32Async, to, words[0], fill->size / 4, stream);
	for (uint32_t i = 0; i < fill->pattern_size / 4; i++)
		if (!CHECK(cuMemsetD32Async, to + 4 * i, words[i], 1, stream))
			return false;
	for (uint64_t done = fill->pattern_size; done < fill->size; done *= 2)
		if (!CHECK(cuMemcpyAsync, to + done, to, MIN(done, fill->size - done), stream))
			return false;
	return true;
}

bool cuda_fill(struct lane *lane, const struct fill_command *fill, struct error *err)
{
	CUdeviceptr to = place_address(fill->to);

	if (fill->pattern_size == 1)
		return CHECK(cuMemsetD8Async, to, fill->pattern[0], fill->size, lane->stream);
	if (fill->pattern_size == 2)
		return CHECK(cuMemsetD16Async, to, fill->pattern[0] | fill->pattern[1] << 8,
			     fill->size / 2, lane->stream);
	return fill_words(lane->stream, to, fill, err);
}
