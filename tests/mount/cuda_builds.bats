#!/usr/bin/env bats
# Builds of CUDA source in a mount, on a device that has no room for a context.
# bats file_tags=once

load suite
load cuda_toolkit

teardown() {
	end_cuda_mount
}

# build SOURCE...
build() {
	mkdir -p programs/p
	printf '%s\n' "$@" >"$TMP/image"
	cp "$TMP/image" programs/p/image
}

signature() {
	head -n 1 "programs/p/kernels/$1"
}

TEMPLATE='typedef float real; template <class T, unsigned N, bool> __global__ void reduce(T *x) { *x = N; }'

@test "source and cubins build with no context, and kernels have their limits" {
	needs_toolkit
	start_cuda_mount
	build '__global__ void __launch_bounds__(96) k(int *x) { __shared__ int s[100]; s[*x] = 1; x[1] = s[x[2]]; }'
	same "$(field max_group programs/p/kernels/k) $(field local_memory programs/p/kernels/k)" '96 400'
	(($(field registers programs/p/kernels/k) > 0))
	cp "$BATS_TEST_DIRNAME/../images/cuda/kernels_sm90.cubin" programs/p/image
	same "$(field max_group programs/p/kernels/by_value)" 64
}

@test "the target is all that the device has, as far as the toolkit knows it" {
	needs_toolkit
	STAND_IN_ARCHITECTURE=90 start_cuda_mount
	build '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }'
	end_cuda_mount
	STAND_IN_ARCHITECTURE=86 start_cuda_mount
	build '__global__ void k() { static_assert(__CUDA_ARCH__ == 860, ""); }'
	refused ENOEXEC 'it is for sm_90' cp "$BATS_TEST_DIRNAME/../images/cuda/kernels_sm90.cubin" programs/p/image
	end_cuda_mount
	STAND_IN_ARCHITECTURE=20 start_cuda_mount
	refused ENOEXEC 'too new for sm_20' build '__global__ void k() {}'
}

@test "naming an instance of a template builds it" {
	needs_toolkit
	start_cuda_mount
	build "$TEMPLATE" 'struct Unused { static constexpr int value = 1; };'
	same "$(signature 'reduce<float,256,true>')" 'reduce<float,256,true>(float *x)'
	same "$(signature 'reduce<float,256u,true>')" 'reduce<float,256,true>(float *x)'
	same "$(signature 'reduce<real, 2 * 128, 1>')" 'reduce<float,256,true>(float *x)'
	refused ENOEXEC 'p/reduce<none> did not build' ctl 'run p/reduce<none> global=1 x'
	contains "$(cat 'programs/p/kernels/reduce<other>' 2>&1)" 'No such file'
	refused EINVAL 'too few arguments: argument 1 (int *x)' ctl 'run p/reduce<int,1,false> global=1'
	same "$(<programs/p/status)" built
	cp programs/p/binary "$TMP/binary"
	cp "$TMP/binary" programs/p/image
	same "$(cd programs/p/kernels && echo *)" 'reduce<float,256,true> reduce<int,1,false>'
}

@test "so it does with nvcc, but never with globals of its own" {
	needs_toolkit nvcc
	start_cuda_mount
	build "$TEMPLATE" 'int main() {}' '__constant__ int c; template <int> __global__ void uses(int *x) { *x = c; }'
	same "$(signature 'reduce<real,8,true>')" 'reduce<float,8,true>(float *x)'
	refused ENOEXEC 'add uses<1> to programs/p/options' ctl 'run p/uses<1> global=1 x'
	echo 'uses<1>' >programs/p/options
	same "$(signature 'uses<1>')" 'uses<1>(int *x)'
}

@test "the cache knows the headers that only nvcc finds" {
	needs_toolkit nvcc
	mkdir "$TMP/system"
	CPATH=$TMP/system start_cuda_mount
	for type in int int char; do
		grep -qs $type "$TMP/system/type.h" || echo "typedef $type T;" >"$TMP/system/type.h"
		rm -rf programs/p
		build '#include <type.h>' "// $TMP" '__global__ void k(T *x) {}'
		same "$(signature k)" "k($type *x)"
	done
	same "$(grep -c 'built p from the cache' log)" 1
	echo 'typedef short T;' >"$TMP/system/type.h"
	touch programs/p/image
	same "$(signature k)" 'k(short *x)'
}

@test "edits use precompiled headers, but not once a header has changed" {
	needs_toolkit
	start_cuda_mount cache_size=0,trace=on
	mkdir programs/p
	for step in int:1 int:2 int:3 char:3; do
		printf '#pragma once\ntypedef %s T;\nstruct Once {};\n' "${step%:*}" >programs/p/next
		: >programs/p/image
		mv programs/p/next programs/p/type.h
		build '#include <cooperative_groups.h>' '#include "type.h"' "__global__ void k(T *x${step#*:}) {}" '#include "type.h"'
		same "$(signature k)" "k(${step%:*} *x${step#*:})"
	done
	same "$(grep -c 'nvrtcCompileProgram' log)" 4
	[[ $NVRTC == *.so.12* ]] || contains "$(ls -l "/proc/$(pgrep -fP "$(server_of "$CUDA")" ' build ')/fd")" '.pch (deleted)'
}

has_worker_or_error() {
	[[ -n $(latest_worker) || -n $(<error) ]]
}

# An expression's kernels are all built before it starts a worker, which here never gets a context.
@test "the kernels of eval build as CUDA" {
	needs_toolkit
	start_cuda_mount
	echo 'eval x = flatnonzero(f16(normal(size=(3, 3))).T.ravel()[argsort(uniform(size=9))] > nanmax(cumsum(ones(9, c64)).real) +' \
		'hstack([sort(uniform(size=40000, dtype=f32)), bincount(ones(9, u8), 256)])[:9])' >ctl 3>&- &
	PATIENCE=200 eventually has_worker_or_error
	same "$(<error)" ''
	ctl reset
	ends_with 1 $!
}
