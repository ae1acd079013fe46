#!/usr/bin/env bats
# `set check on`.

load suite

@test "an overrun is reported with the kernel and the buffer, in every kind of memory" {
	program basic
	ctl 'set check on'
	for buffer in x host/x shared/x; do
		ctl "alloc $buffer 40" "run basic/add global=10 $buffer 1"
		refused EIO "basic/add: the kernel wrote outside $buffer, which has 40 bytes, from offset 40 to 44" \
			launch basic/add global=12 $buffer 1
	done
	holds x@i32 2 2 2 2 2 2 2 2 2 2
	same "$(uniq host/x@i32)" 2
	same "$(<status)" idle
}

@test "buffers from before it was on are checked too, and their neighbours are spared" {
	program basic
	for name in a b c; do echo 1 2 3 >buffers/$name@i32; done
	launch basic/add global=3 b 1
	ctl 'set check on'
	refused EIO 'outside b, which has 12 bytes, from offset 12 to 3996' launch basic/add global=1000 b 1
	same "$(cat buffers/{a,b,c}@i32 | xargs)" '1 2 3 3 4 5 1 2 3'
}

@test "one byte is seen, before or after a buffer of any size" {
	program guards
	ctl 'set check on'
	for size in 1 13 4096 1048577 5000000; do
		ctl "alloc x $size" "run guards/poke global=1 x 0" "run guards/poke global=1 x $((size - 1))"
		refused EIO "from offset $size to $size" launch guards/poke global=1 x $size
		refused EIO 'from offset -1 to -1' launch guards/poke global=1 x -1
	done
	truncate -s 4999999 buffers/x
	refused EIO 'from offset 4999999 to' launch guards/poke global=1 x 4999999
	truncate -s 5000000 buffers/x
	same "$(tail -c 1 buffers/x | od -An -tu1 | xargs)" 0
}

@test "copying from one overrun into another is seen, and a long one says so" {
	program guards
	ctl 'set check on' 'alloc from 16' 'alloc to 16' 'alloc large 64K'
	refused EIO 'outside to,' launch guards/copy global=17 from to
	refused EIO 'perhaps beyond' launch guards/copy global=16400 large to
}

@test "in a queue and in a recorded graph, the line is named and none after it runs" {
	program basic
	ctl 'alloc x 8' 'alloc y 4'
	printf 'run basic/add global=%s 1\n' '2 x' '1 y' >"$TMP/lines"
	cp "$TMP/lines" graphs/g
	ctl 'replay g 3' 'set check on'
	truncate -s 4 buffers/x
	refused EIO 'graphs/g, line 1: run: basic/add: the kernel wrote outside x' ctl 'replay g 3'
	refused EIO 'line 1: run: basic/add: the kernel wrote outside x' cp "$TMP/lines" queues/q
	ctl wait
	holds y@i32 3
}

@test "right kernels give the same results, with offsets, alignment and growth" {
	program basic
	ctl 'set check on' 'alloc x 2K' 'run basic/add global=256 x+1024 3' 'run basic/mix global=512 x x 1'
	echo 7 >>buffers/x@i32
	ctl 'run basic/add global=513 x 1' 'set check off' 'run basic/add global=513 x 1'
	same "$(uniq -c buffers/x@i32 | xargs)" '256 3 256 99 1 9'
	needs_addresses
	ctl 'set check on' 'alloc y 4 align=1M' 'run basic/add global=1 y 1'
	(($(awk '$3 == "y" { print $2 }' memory) % 1048576 == 0))
}

@test "a stored address works under it, and one from before is refused, not followed" {
	needs_addresses
	program guards
	ctl 'alloc old 4' 'alloc table 8' 'run guards/remember global=1 old table' 'set check on'
	refused EINVAL 'check moves old' launch guards/follow global=1 table 0 uses=old
	ctl 'alloc new 4' 'run guards/remember global=1 new table' 'run guards/follow global=1 table 0 uses=new'
	holds new@u8 1 0 0 0
	refused EIO 'outside new' launch guards/follow global=1 table 4 uses=new
}
