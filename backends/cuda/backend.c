/* The table of the CUDA back end, and its lanes. */
#include "graph.h"
#include "routines.h"

static void *host_pointer(const struct region *region)
{
	return region->host;
}

static struct lane *lane_create(G_GNUC_UNUSED unsigned index, struct error *err)
{
	struct lane lane = { 0 };

	enter_context();
	if (!CHECK(cuStreamCreate, &lane.stream, CU_STREAM_NON_BLOCKING))
		return NULL;
	for (int i = 0; i < MARK_COUNT; i++)
		if (!CHECK(cuEventCreate, &lane.marks[i], CU_EVENT_DISABLE_TIMING))
			return NULL;
	return g_memdup2(&lane, sizeof(lane));
}

static bool set_mark(struct lane *lane, unsigned mark, struct error *err)
{
	struct stopwatch *stopwatch = &lane->stopwatches[mark];

	if (stopwatch->is_running && !CHECK(cuEventRecord, stopwatch->stop, lane->stream))
		return false;
	stopwatch->is_running = false;
	return CHECK(cuEventRecord, lane->marks[mark], lane->stream);
}

static bool start_stopwatch(struct lane *lane, unsigned mark, struct error *err)
{
	struct stopwatch *stopwatch = &lane->stopwatches[mark];

	stopwatch->is_running = true;
	return (stopwatch->start || (CHECK(cuEventCreate, &stopwatch->start, CU_EVENT_DEFAULT) &&
				     CHECK(cuEventCreate, &stopwatch->stop, CU_EVENT_DEFAULT))) &&
	       CHECK(cuEventRecord, stopwatch->start, lane->stream);
}

static bool read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds,
			   struct error *err)
{
	const struct stopwatch *stopwatch = &lane->stopwatches[mark];
	float milliseconds = 0;
	bool read = CHECK(cuEventElapsedTime, &milliseconds, stopwatch->start, stopwatch->stop);

	*nanoseconds = (uint64_t)(milliseconds * 1e6);
	return read;
}

static bool has_passed(struct lane *lane, unsigned mark, bool block, bool *passed,
		       struct error *err)
{
	CUresult result = DRIVER(cuEventQuery, lane->marks[mark]);

	*passed = block || result != CUDA_ERROR_NOT_READY;
	/* Only a wait makes the driver print what the kernels have. */
	if (*passed && (block || cuda.prints))
		result = DRIVER(cuEventSynchronize, lane->marks[mark]);
	return !*passed || check(result, "while waiting", err);
}

const struct backend backend = {
	.drivers = cuda_drivers,
	.list = cuda_list,
	.open = cuda_open,
	.close = cuda_close,
	.open_compiler = cuda_open_compiler,
	.build = cuda_build,
	.allocate = cuda_allocate,
	.grow = cuda_grow,
	.import = cuda_import,
	.export = cuda_export,
	.join = cuda_join,
	.borrow = cuda_borrow,
	.pointer = host_pointer,
	.release = cuda_release,
	.create_texture = cuda_create_texture,
	.destroy_texture = cuda_destroy_texture,
#if HAS_ROUTINES
	.plan_product = cuda_plan_product,
	.plan_fft = cuda_plan_fft,
#endif
	.allow = cuda_allow,
	.load = cuda_load,
	.kernel = cuda_kernel,
	.global = cuda_global,
	.unload = cuda_unload,
	.lane_create = lane_create,
	.launch = cuda_launch,
	.copy = cuda_copy,
	.fill = cuda_fill,
	.load_texture = cuda_load_texture,
	.store_texture = cuda_store_texture,
	.capture = cuda_capture,
	.end_capture = cuda_end_capture,
	.run_graph = cuda_run_graph,
	.destroy_graph = cuda_destroy_graph,
#if HAS_CONDITIONAL_NODES
	.captured_launch = cuda_captured_launch,
	.update_launch = cuda_update_launch,
	.capture_loop = cuda_capture_loop,
	.capture_test = cuda_capture_test,
	.run_loop = cuda_run_loop,
#endif
	.mark = set_mark,
	.passed = has_passed,
	.start_stopwatch = start_stopwatch,
	.read_stopwatch = read_stopwatch,
};
