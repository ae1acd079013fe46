#!/usr/bin/env bats
# xpu bench. Where a test compares times, it measures again if something has disturbed them.
# bats file_tags=once

load xpu

# bats test_tags=each-device
@test "it times so many launches, and writes no output" {
	xpu bench saxpy.cl -n 7 2 in:x.txt inout:x.txt >table
	read -r name count least median most spread _ < <(tail -n 1 table)
	same "$name $count" 'saxpy 7'
	awk "BEGIN { exit !(0 < $least && $least <= $median && $median <= $most && \"$spread\" ~ /%$/) }"
	cmp x.txt <(seq 1 4)

	count=$(xpu bench basic.cl say global=1 1 | awk 'NR > 1 { print $2 }')
	((count >= 5 && count <= 1000))
	gives '1 2 3 4' xpu run saxpy.cl 1 in:x.txt out:-
	diff "$MOUNT/$DEVICE"/{,contexts/xpu-0/}settings
}

# bats test_tags=each-device
@test "a sweep of macros names the best, and goes on after a failed build" {
	portable >k.cl <<<'KERNEL void k(GLOBAL volatile uint *x) { for (uint i = 0; i < ROUNDS; i++) x[0] = x[0] * 3 + 1; }'
	xpu bench k.cl -n 5 --unchecked tmp:1 --sweep 'ROUNDS=10000000/nonsense/100/5000000' >table
	# The best is judged by the medians in the table, whatever else has kept the device busy.
	best=$(awk '$2 == 5 { print $4, $1 }' table | sort -g | awk 'NR == 1 { print $2 }')
	same "$(awk '{ print $1, $2 }' table | grep -v '^as fast' | paste -sd ,)" \
		"sweep launches,-DROUNDS=10000000 5,-DROUNDS=nonsense failed:,-DROUNDS=100 5,-DROUNDS=5000000 5,best: $best"
	eventually sh -c 'xpu bench k.cl -n 3 --unchecked tmp:1 --sweep ROUNDS=5000000/100 | grep "^best: -DROUNDS=100\b"'
}

# bats test_tags=each-device
@test "sweeps combine, and their values reach the descriptor" {
	xpu bench saxpy.cl -n 2 --unchecked -w N=6/8 -w local=2/4 'global={N}' 1 'tmp:{N}' 'tmp:{N}' >table
	same "$(awk 'NR > 1 && NR < 6 { print $1, $2, $3 }' table | paste -sd ,)" \
		'-DN=6 local=2 2,-DN=6 local=4 failed:,-DN=8 local=2 2,-DN=8 local=4 2'
	contains "$(<table)" '6 is not a multiple of the group size 4'
	same "$(xpu bench saxpy.cl -n 1 -w local 1 tmp:1K tmp:1K | grep -c '^local=')" 8
}

# bats test_tags=each-device
@test "a sweep goes on after a crash" {
	needs_faults
	portable >k.cl <<<'KERNEL void k(GLOBAL int *x) { x[(size_t)FAR << 45] = 1; }'
	contains "$(xpu bench k.cl -n 1 in:x.txt -w FAR=1/0)" 'best: -DFAR=0'
}

# bats test_tags=each-device
@test "it tells when the device says that it is throttled" {
	uuid=$(field uuid "$MOUNT/$DEVICE/info")
	[[ -n $uuid ]] || skip "the device has no UUID"
	ln -s "$XPUFS_BUILD/tests/hot-gpu.so" libnvidia-ml.so.1
	export LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} HOT_GPU=GPU-another
	same "$(xpu bench saxpy.cl -n 2 2 tmp:4 tmp:4 --json | jq .throttled)" null
	HOT_GPU=GPU-${uuid::8}-${uuid:8:4}-${uuid:12:4}-${uuid:16:4}-${uuid:20}
	contains "$(xpu bench saxpy.cl -n 2 2 tmp:4 tmp:4)" 'throttled by heat'
}

@test "what cannot be timed is refused" {
	fails 2 'expected local, or NAME=VALUE' xpu bench saxpy.cl -w N
	fails 2 'swept twice' xpu bench saxpy.cl -w N=1 -w N=2
	fails 2 'expected a count' xpu bench saxpy.cl -n 0
	fails 1 'nothing was timed' xpu bench saxpy.cl global=0 1 tmp:4 tmp:4
	fails 3 'did not build' xpu bench saxpy.cl -D float=nonsense 1 tmp:4 tmp:4
	run -1 xpu bench saxpy.cl -w local=3/5 1 tmp:4 tmp:4
	contains "$output" 'no combination ran'
	run -1 xpu bench saxpy.cl -w local=1/2 1 in:- tmp:4 <x.txt
	contains "$output" 'give it a regular file'
}
