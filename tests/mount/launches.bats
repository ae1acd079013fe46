#!/usr/bin/env bats
# Geometry, and the ways in which memory reaches a kernel.

load suite

# bats test_tags=each-device
@test "global= is exact: ten work-items, or a refusal" {
	program basic
	ctl 'alloc x 48'
	refused EINVAL '10 is not a multiple of the group size 4' launch basic/add global=10 local=4 x 1
	launch basic/add global=10 x 1
	holds x@i32 1 1 1 1 1 1 1 1 1 1 0 0
}

# bats test_tags=each-device
@test "global=1000003 runs, and so does cover=" {
	program basic
	ctl 'alloc x 4M'
	launch basic/add global=1000003 x 1
	launch basic/bounded cover=1000003 x 1000003
	same "$(uniq -c buffers/x@i32 | xargs)" "1000003 2 48573 0"
}

# bats test_tags=each-device
@test "groups, blocks and three dimensions" {
	program basic
	ctl 'alloc out 24'
	launch basic/shape global=8,6,4 local=4,3,1 out
	holds out@i32 2 2 4 4 3 1
	launch basic/shape grid=3,1K block=2 out
	holds out@i32 3 1024 1 2 1 1
}

# bats test_tags=each-device
@test "a size of zero runs nothing and succeeds" {
	program basic
	ctl 'alloc x 4' 'alloc empty 0'
	launch basic/add global=4,0 x 1
	launch basic/add cover=0 empty 1
	holds x@i32 0
}

@test "null is a null pointer" {
	program basic
	ctl 'alloc out 4'
	launch basic/is_null global=1 out out
	holds out@i32 0
	launch basic/is_null global=1 null out
	holds out@i32 1
}

@test "neighbours in a slab keep apart, and an aligned offset works in all memory" {
	program basic
	ctl 'alloc a 2K' 'alloc b 2K' 'alloc c 2K'
	launch basic/add global=256 b+1K 3
	same "$(cat buffers/{a,b,c}@i32 | uniq -c | xargs)" "768 0 256 3 512 0"
}

@test "any offset and any stored address works where memory has addresses" {
	needs_addresses
	program basic
	program structs
	ctl 'alloc x 12' 'alloc table 8'
	launch basic/add global=1 x+4 3
	launch structs/through_struct global=1 '(i32:7,x+8)'
	launch structs/keep_address global=1 table x
	launch structs/through_table global=3 table uses=x
	holds x@i32 5 8 12
	contains "$(<memory)" "$(printf '0x%x  x' "$(<buffers/table@u64)")"
}

@test "what cl_mem cannot do is a clear error" {
	[[ $MEMORY == cl_mem ]] || skip "only with cl_mem"
	program basic
	program structs
	ctl 'alloc x 12'
	refused EINVAL 'with cl_mem memory an offset must be a multiple' launch basic/add global=1 x+4 3
	refused EINVAL 'cl_mem buffers have no address' launch structs/through_struct global=1 '(i32:7,x)'
	refused EINVAL 'uses=: cl_mem buffers have no address' launch basic/add global=1 x 3 uses=x
	refused EINVAL 'cl_mem memory has no addresses' ctl 'alloc y 4 align=64K'
}

@test "local arrays, a required group size, constant memory and the global offset" {
	needs_opencl_c
	program spaces
	seq 0 15 >buffers/in@i32
	ctl 'alloc out 8'
	launch spaces/group_sum global=16 in out local:32
	holds out@i32 28 92
	refused EINVAL 'requires local=8,1,1' launch spaces/group_sum global=16 local=4 in out local:32
	refused EINVAL 'local memory' launch spaces/group_sum global=16 in out local:1G
	launch spaces/ids global=2 offset=40 out
	holds out@i32 40 41
	echo 2 3 >buffers/factors@f32
	echo 5 7 >buffers/x@f32
	launch spaces/scale global=2 factors x
	holds x@f32 10 21
}

@test "thousands of lines in one write all run, in order" {
	program basic
	ctl 'alloc x 4' 'alloc sums 20000'
	# Each sum is kept, so that any two neighbours that change places leave a wrong one.
	seq 5000 | awk '{ print "run basic/add global=1 x", $1; print "copy x sums+" 4 * ($1 - 1) }' >"$TMP/lines"
	dd if="$TMP/lines" of=ctl bs=1M status=none
	seq 5000 | awk '{ print sum += $1 }' >"$TMP/expected"
	same "$(paste "$TMP/expected" buffers/sums@i32 | awk '$1 != $2' | wc -l) wrong sums" '0 wrong sums'
}

@test "writers side by side lose no launch" {
	program basic
	ctl 'alloc total 4'
	for writer in {1..6}; do
		(
			for round in {1..40}; do
				echo "$round" >"buffers/own$writer@i32"
				launch basic/add global=1 "own$writer" "$writer"
				launch basic/add global=1 total 1
				[[ $(<"buffers/own$writer@i32") == $((round + writer)) ]]
			done
		) &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do wait "$writer"; done
	holds total@i32 240
}
