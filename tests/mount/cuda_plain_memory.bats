#!/usr/bin/env bats
# A CUDA device that is made to lack virtual memory management, as some virtual GPUs do.
# bats file_tags=each-device

load suite

setup_file() {
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$XPUFS_BUILD/tests/no-virtual-memory.so mount_device
}

@test "buffers are plain allocations, which grow by copying and are given back" {
	only_on cuda
	ctl 'set trace on'
	random "$TMP/data" 20M
	dd if="$TMP/data" bs=128K status=none >buffers/grown
	cmp "$TMP/data" buffers/grown
	grep -q 'cuMemAlloc.* = 0$' log
	ctl 'free grown' trim
	eventually grep -q 'cuMemFree.* = 0$' log
}

@test "kernels run on them" {
	only_on cuda
	program basic
	ctl 'alloc x 8' 'run basic/add global=2 x 3'
	holds x@i32 3 3
}
