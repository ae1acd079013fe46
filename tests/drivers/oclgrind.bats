#!/usr/bin/env bats
# What only Oclgrind can show. Its binaries, unlike other drivers', suit any processor.

load ../mount/suite

@test "a binary that xpufs 0.1.0 saved still runs" {
	mkdir programs/p
	cp "$BATS_TEST_DIRNAME/oclgrind_version3.binary" programs/p/image
	same "$(head -n 1 programs/p/kernels/k)" 'k(global float *x)'
	echo 3 4 >buffers/x@f32
	launch p/k global=1 x
	holds x@f32 12 4
}

@test "its report of a bad access is in the log" {
	program basic
	ctl 'alloc x 8' 'run basic/wild global=1 x'
	eventually grep -q 'Invalid write' log
}
