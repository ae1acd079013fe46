/* The files of kernels/ that follow a pass's form, as text. */
#pragma once

extern const char map_source[], tiles_source[], reduce_source[], scan_source[], merge_source[],
	radix_source[], pad_source[], bincount_source[], compact_source[];
