/* The table of the Level Zero back end. */
#include "lane.h"

const struct backend backend = {
	.drivers = ze_drivers,
	.list = ze_list,
	.open = ze_open,
	.build = ze_build,
	.allocate = ze_allocate,
	.import = ze_import,
	.pointer = ze_pointer,
	.release = ze_release,
	.load = ze_load,
	.kernel = ze_kernel,
	.global = ze_global,
	.unload = ze_unload,
	.lane_create = ze_lane_create,
	.launch = ze_launch,
	.copy = ze_copy,
	.fill = ze_fill,
	.capture = ze_capture,
	.end_capture = ze_end_capture,
	.run_graph = ze_run_graph,
	.destroy_graph = ze_destroy_graph,
	.mark = ze_mark,
	.passed = ze_passed,
	.start_stopwatch = ze_start_stopwatch,
	.read_stopwatch = ze_read_stopwatch,
};
