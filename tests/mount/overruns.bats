#!/usr/bin/env bats
# Kernels that write past a buffer, under the default settings.

load suite

@test "an overrun fails its launch each time, in every kind of memory, and no line after it runs" {
	program basic
	ctl 'alloc after 4'
	for buffer in x host/x shared/x; do
		ctl "alloc $buffer 40" "run basic/add global=10 $buffer 1"
		for _ in 1 2; do
			refused EIO "line 1: run: basic/add: the kernel wrote outside $buffer, which has 40 bytes, from offset 40 to 44" \
				ctl "run basic/add global=12 $buffer 1" 'fill after i32:1'
		done
	done
	holds after@i32 0
	holds x@i32 3 3 3 3 3 3 3 3 3 3
	truncate -s 48 buffers/x host/x
	same "$(tail -qn 2 buffers/x@i32 host/x@i32 | xargs)" '0 0 0 0'
}

@test "one byte is seen after a buffer of any size, also of one that fills its memory" {
	program guards
	for buffer in x host/x; do
		for size in 1 13 256 4096 65536 1048576 1048577 4194304; do
			ctl "alloc $buffer $size" "run guards/poke global=1 $buffer $((size - 1))"
			refused EIO '' launch guards/poke global=1 $buffer $size
			# Where no memory follows the buffer, the device faults.
			[[ $(<status) == faulted* ]] || contains "$(<error)" "from offset $size to $size"
		done
	done
}

@test "a launch that has passed is checked again for another geometry, size, offset or count" {
	program basic
	ctl 'alloc x 2K' 'run basic/bounded global=1024 x 512'
	refused EIO 'outside x' launch basic/bounded global=1024 x 513
	for _ in {1..20}; do echo "run basic/add global=512 x $RANDOM"; done >ctl
	refused EIO 'outside x' launch basic/add global=513 x 1
	refused EIO 'outside x' launch basic/add global=512 "x+$(field alignment info)" 1
	ctl 'alloc x 2044'
	refused EIO 'outside x' launch basic/add global=512 x 1
}

@test "a repeated launch is not checked again" {
	program basic
	ctl 'alloc x 4' 'set trace on'
	calls=()
	for _ in 1 2; do
		before=$(grep -c 'driver call' log || true)
		launch basic/add global=1 x 1
		calls+=($(($(grep -c 'driver call' log) - before)))
	done
	before=$(grep -c 'driver call' log)
	launch basic/add global=1 x 2
	((calls[1] < $(grep -c 'driver call' log) - before))
}

@test "adding to the floats past the end is seen, even adding zero" {
	program basic
	ctl 'alloc x 4K' 'alloc y 16'
	refused EIO 'outside y,' launch basic/saxpy global=8 0 x y
}

@test "after a long overrun every other buffer is as it was, or is lost" {
	program basic
	for items in 200 1024 4096; do
		for name in a b c d e; do seq 4 >buffers/$name@i32; done
		echo 7 >host/kept@i32
		refused EIO '' launch basic/add global=$items c 1
		for name in a b d e; do
			if cat buffers/$name >/dev/null; then
				holds $name@i32 1 2 3 4
			else
				contains "$(<error)" "the contents of $name were lost"
			fi
		done
		same "$(<host/kept@i32)" 7
	done
}

@test "an overrun within a slab costs only the buffers behind it" {
	needs_addresses
	program basic
	ctl reset 'alloc '{a,b,c}' 16' 'alloc large 64K'
	refused EIO 'and perhaps beyond; the buffers that lie there are lost' launch basic/add global=1024 b 1
	refused EIO 'the contents of c were lost when a kernel ran out of a neighbouring buffer' cat buffers/c
	holds a@i32 0 0 0 0
	cmp -n 65536 buffers/large /dev/zero
}

@test "in a queue the writer does not wait for the check, and a graph that overruns never passes" {
	program basic
	ctl 'alloc '{x,y}' 4'
	echo 'run basic/add global=1 y 1' >queues/q
	ctl wait
	stop_worker
	printf 'run basic/add global=%s 1\n' '2 x' '1 y' | tee graphs/g >queues/q
	resume_worker
	refused EIO 'queues/q: line 1: run: basic/add: the kernel wrote outside x' cat queues/q
	for _ in 1 2; do
		refused EIO 'graphs/g, line 1: run: basic/add: the kernel wrote outside x' ctl 'replay g 5'
	done
	holds y@i32 1
}

@test "with check on, a float that is read past the end is NaN" {
	program p <(echo 'KERNEL void get(GLOBAL const float *x, int at, GLOBAL float *y) { y[0] = 2 * x[at]; }')
	echo 1 2 3 >buffers/x@f32
	ctl 'set check on' 'alloc y 4'
	for at in -1 3 1000; do
		launch p/get global=1 x $at y
		contains "$(<buffers/y@f32)" nan
	done
	has_doubles || return 0
	sed -i s/float/double/g programs/p/image
	echo 1 >buffers/x@f64
	ctl 'alloc y 8' 'run p/get global=1 x 1 y'
	contains "$(<buffers/y@f64)" nan
}
