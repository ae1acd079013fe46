/* The smallest back end: a device with memory and no kernels. See docs/extending.md. */
#include "backend.h"

#include "base/clock.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define PAGE (4 * KIB)

struct region {
	char *memory;
	bool imported;
};

/* Each command is done before its call returns, so a lane has only its times to keep. */
struct lane {
	uint64_t started[MARK_COUNT], marked[MARK_COUNT];
};

static const struct device_info device = {
	.name = "plain memory",
	.kind = DEVICE_CPU,
	.memory_models = 1U << MEMORY_SVM,
	.memory_capabilities[MEMORY_SVM] = { .has_addresses = true,
					     .lanes_overlap = true,
					     .has_slabs = true },
	.compute_units = 1,
	.alignment = PAGE,
	.granularity = PAGE,
	.max_group = 1,
	.memory = GIB,
	.max_allocation = GIB,
};

static void name_drivers(GPtrArray *names)
{
	g_ptr_array_add(names, g_strdup("malloc"));
}

static bool list_devices(G_GNUC_UNUSED const char *driver, GArray *devices,
			 G_GNUC_UNUSED struct error *err)
{
	g_array_append_val(devices, device);
	return true;
}

static bool open_device(G_GNUC_UNUSED const char *driver, G_GNUC_UNUSED unsigned index,
			struct device_info *info, G_GNUC_UNUSED struct error *err)
{
	*info = device;
	return true;
}

static struct region *import(void *memory, G_GNUC_UNUSED uint64_t size, uint64_t *address,
			     G_GNUC_UNUSED struct error *err)
{
	*address = (uintptr_t)memory;
	return g_memdup2(&(struct region){ memory, true }, sizeof(struct region));
}

static struct region *allocate(G_GNUC_UNUSED enum memory_model model, G_GNUC_UNUSED bool shared,
			       uint64_t size, uint64_t *address, struct error *err)
{
	char *memory = aligned_alloc(PAGE, size);

	if (!memory) {
		error_set(err, ENOSPC, "the machine is out of memory");
		return NULL;
	}
	*address = (uintptr_t)memory;
	return g_memdup2(&(struct region){ memory, false }, sizeof(struct region));
}

static void *pointer(const struct region *region)
{
	return region->memory;
}

static void release(struct region *region)
{
	if (!region->imported)
		free(region->memory);
	g_free(region);
}

static struct lane *lane_create(G_GNUC_UNUSED unsigned index, G_GNUC_UNUSED struct error *err)
{
	return g_new0(struct lane, 1);
}

static char *bytes_at(struct place place)
{
	return (char *)pointer(from_handle(place.region)) + place.offset;
}

static bool copy(G_GNUC_UNUSED struct lane *lane, const struct copy_command *command,
		 G_GNUC_UNUSED struct error *err)
{
	memcpy(bytes_at(command->to), bytes_at(command->from), command->size);
	return true;
}

static bool fill(G_GNUC_UNUSED struct lane *lane, const struct fill_command *command,
		 G_GNUC_UNUSED struct error *err)
{
	for (uint64_t done = 0; done < command->size; done += command->pattern_size)
		memcpy(bytes_at(command->to) + done, command->pattern, command->pattern_size);
	return true;
}

static bool set_mark(struct lane *lane, unsigned mark, G_GNUC_UNUSED struct error *err)
{
	lane->marked[mark] = clock_nanoseconds();
	return true;
}

static bool has_passed(G_GNUC_UNUSED struct lane *lane, G_GNUC_UNUSED unsigned mark,
		       G_GNUC_UNUSED bool block, bool *passed, G_GNUC_UNUSED struct error *err)
{
	*passed = true;
	return true;
}

static bool start_stopwatch(struct lane *lane, unsigned mark, G_GNUC_UNUSED struct error *err)
{
	lane->started[mark] = clock_nanoseconds();
	return true;
}

static bool read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
			   G_GNUC_UNUSED struct error *err)
{
	*nanoseconds = lane->marked[mark] - lane->started[mark];
	return true;
}

/* It lists no image format, so it is never asked to build, load or launch. */
const struct backend backend = {
	.drivers = name_drivers,
	.list = list_devices,
	.open = open_device,
	.allocate = allocate,
	.import = import,
	.pointer = pointer,
	.release = release,
	.lane_create = lane_create,
	.copy = copy,
	.fill = fill,
	.mark = set_mark,
	.passed = has_passed,
	.start_stopwatch = start_stopwatch,
	.read_stopwatch = read_stopwatch,
};
