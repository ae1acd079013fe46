#!/usr/bin/env bats
# When xpu run gives a launch the size of its files, and when it asks for one.

# bats file_tags=each-device

load xpu

IMAGES=$BATS_TEST_DIRNAME/../images/offload
ASKS='add global=6 if it has one, or else global=3,2'

# Makes k.cl, whose kernel gives each cell of m.csv the number of its row, which ROW tells.
row_kernel() {
	printf '0,0,0\n0,0,0\n' >m.csv
	portable >k.cl <<-END
		$1
		KERNEL void k(GLOBAL int *x) { x[ROW * 3 + ITEM] = ROW; }
	END
}

asks_and_then_runs() {
	fails 1 "$ASKS" xpu run k.cl in:m.csv,out:- "$@"
	gives '0 0 0 1 1 1' xpu run k.cl global=3,2 in:m.csv,out:- "$@"
}

@test "a second dimension is found in a macro, a header, a function, an option and a variable" {
	needs_opencl_c
	row_kernel '#define ROW get_global_id( 1 )'
	asks_and_then_runs
	echo '#define ROW get_global_id(AXIS)' >rows.h
	row_kernel '#include "rows.h"'
	asks_and_then_runs -DAXIS=1
	row_kernel 'size_t row(void) { return get_global_id (1); }'
	asks_and_then_runs '-DROW=row()'
	row_kernel ''
	asks_and_then_runs '-DROW=get_global_id(2-1)'
	row_kernel '#define ROW get_global_id(x[0] + 1)'
	fails 1 "$ASKS" xpu run k.cl in:m.csv,out:-
}

@test "an edit of a header changes the answer" {
	needs_opencl_c
	row_kernel '#include "rows.h"'
	echo '#define ROW 0' >rows.h
	gives '0 0 0 0 0 0' xpu run k.cl in:m.csv,out:-
	echo '#define ROW get_global_id( 1 )' >rows.h
	asks_and_then_runs
}

@test "a kernel of one dimension needs no size beside one of two, and a binary remembers which" {
	portable >k.cl <<-'END'
		#ifdef __CUDACC__
		#define ROW (blockIdx . y * blockDim . y + threadIdx . y)
		#else
		#define ROW get_global_id( 1 )
		#endif
		KERNEL void flat(GLOBAL int *x) { x[ITEM] *= 2; }
		KERNEL void rows(GLOBAL int *x) { x[ROW * 2 + ITEM] = ROW; }
	END
	mkdir "$MOUNT/$DEVICE/programs/p"
	cp k.cl "$MOUNT/$DEVICE/programs/p/image"
	cat "$MOUNT/$DEVICE/programs/p/binary" >binary
	for image in k.cl binary; do
		gives '2 4 6 8' xpu run $image flat in:x.txt,out:-
		fails 1 'add global=4 if it has one, or else global=X,Y[,Z]' xpu run $image rows in:x.txt,out:-
		gives '0 0 1 1' xpu run $image rows global=2,2 in:x.txt,out:-
	done
}

@test "SPIR-V tells which of its kernels have one dimension" {
	takes SPIR-V || skip "the device takes no SPIR-V"
	gives '1 1 1 1' xpu run "$IMAGES/dimensions.spv" one_helper in:x.txt,out:-
	gives '1 1 1 1' xpu run "$IMAGES/dimensions.spv" one_linear in:x.txt,out:-
	fails 1 'add global=4' xpu run "$IMAGES/dimensions.spv" helper in:x.txt,out:-
}
