#!/usr/bin/env bats
# host/, shared/ and map/.

load suite

# mapped FILE COMMAND...: runs a command while FILE is mapped; see mapper.c.
mapped() {
	"$XPUFS_BUILD/tests/mapper" "$@"
}

@test "host and shared buffers are ordinary files, and need no worker" {
	random "$TMP/data" 3000000
	workers=$(grep -c 'started worker' log) || true
	for directory in host shared; do
		cp "$TMP/data" $directory/x
		cp "$TMP/data" "$TMP/model"
		for file in $directory/x "$TMP/model"; do
			truncate -s 1000 "$file"
			truncate -s 2M "$file"
			cat "$TMP/data" >>"$file"
		done
		cmp "$TMP/model" $directory/x
		[[ $directory != host ]] || same "$(grep -c 'started worker' log)" "$workers"
	done
}

@test "kernels and commands use them like any buffer" {
	program basic
	for directory in host shared; do
		seq 4 >$directory/x@i32
		ctl "alloc $directory/y 16" 'alloc z 16' "run basic/add global=4 $directory/x 10" \
			"run basic/mix global=4 $directory/x $directory/y 100" "copy $directory/y z" \
			"fill $directory/y+4 i32:7 8" "copy $directory/y $directory/x 8"
		same "$(cat $directory/{x,y}@i32 buffers/z@i32 | xargs)" '111 7 13 14 111 7 7 114 111 112 113 114'
		echo 5 >>$directory/x@i32
		launch basic/add global=5 $directory/x 1
		same "$(xargs <$directory/x@i32)" '112 8 14 15 6'
	done
}

@test "offsets and stored addresses reach host memory" {
	needs_addresses
	program basic
	program structs
	ctl 'alloc host/x 12' 'run basic/add global=1 host/x+4 3' 'run structs/through_struct global=1 (i32:7,host/x+8)'
	same "$(xargs <host/x@i32)" '0 3 7'
}

@test "a mapping and a kernel see each other's stores" {
	program basic
	ctl 'alloc host/x 4'
	same "$(mapped map/x store:AAAA 'sh:echo run basic/add global=1 host/x 1 >ctl' show:4)" BAAA
	same "$(<host/x)" BAAA
}

@test "a mapping shows its own buffer through rewrites and changes of size, and never another's" {
	program basic
	printf 12345678 >host/x
	same "$(mapped map/x 'sh:printf abc >host/x' show:8 \
		'sh:truncate -s 9M host/x; echo run basic/add global=1 host/x 1 >ctl' show:4 \
		'sh:echo 65 66 >host/x@u8; ! (echo 300 >host/x@u8) 2>/dev/null' show:4 \
		'sh:rm host/x; printf other >host/x; printf other >host/y' show:4)" \
		$'abc.....\nbbc.\nAB..\nAB..'
}

# bats test_tags=once
@test "the link's file has the buffer's size, but does not shrink" {
	ctl 'alloc host/old 1M' 'fill host/old u8:1' 'free host/old' 'alloc host/x 1000000'
	same "$(stat -Lc %s map/x)" 1000000
	truncate -s 2M host/x
	truncate -s 5 host/x
	same "$(stat -Lc %s map/x)" 2097152
	cmp map/x <(head -c 2M /dev/zero)
	run ! bash -c ': >map/x'
}

# bats test_tags=once
@test "map/ follows the names of host/" {
	mkdir host/job
	echo a >host/job/a
	same "$(cat map/job/a)" a
	mv host/job host/other
	same "$(ls map) $(cat map/other/a)" 'other a'
	[[ ! -e map/job ]]
	ctl 'free host/other/a'
	[[ ! -L map/other/a ]]
}

@test "recycled host memory is zero, and stays pinned" {
	ctl trim 'alloc host/x 4M' 'fill host/x u8:255' 'free host/x'
	same "$(field host_cached memory)" 4194304
	ctl 'alloc host/y 4M' 'alloc z 4M' 'fill z u8:1' 'copy host/y z'
	same "$(field host_cached memory)" 0
	cmp buffers/z <(head -c 4M /dev/zero)
}

@test "host buffers outlive a reset" {
	program basic
	echo 1 >host/x@i32
	launch basic/add global=1 host/x 1
	ctl reset
	launch basic/add global=1 host/x 1
	same "$(<host/x@i32)" 3
}

@test "a read or a write waits for the commands before it" {
	program basic
	rounds=$(slow_rounds)
	ctl 'alloc host/x 8' 'alloc x 8'
	printf '%s\n' "run basic/slow global=1 x $rounds" 'copy x host/x' >queues/q
	same "$(head -n 1 host/x@i32)" 1
	printf '%s\n' "run basic/slow global=1 x $rounds" 'copy host/x x' >queues/q
	echo 50 50 >host/x@i32
	same "$(head -n 1 buffers/x@i32)" 1
}

@test "cp and mv work between the kinds" {
	random "$TMP/data" 5000001
	cp "$TMP/data" buffers/a
	cp buffers/a host/b
	cmp "$TMP/data" map/b
	cp host/b host/c
	mv host/c shared/d
	mv shared/d buffers/e
	cmp "$TMP/data" buffers/e
}

@test "shared/ is shared USM where the device has that" {
	[[ $MEMORY == usm ]] || skip "only with USM"
	ctl 'alloc shared/x 1M'
	same "$(field shared_live memory)" 1048576
}

@test "large copies keep their place among kernels, also in a graph" {
	program basic
	ctl 'alloc '{x,host/x}' 256K' 'copy x host/x'
	lines=('copy host/x x' 'run basic/add global=64K x 1' 'copy x host/x' 'run basic/add global=64K x 1000')
	printf '%s\n' "${lines[@]}" >graphs/g
	for _ in {1..20}; do printf '%s\n' "${lines[@]}" "${lines[@]}" 'replay g 3'; done >"$TMP/lines"
	cp "$TMP/lines" ctl
	same "$(uniq host/x@i32) $(uniq buffers/x@i32)" '100 1100'
}

@test "a large fill of host memory repeats its pattern to the end, also in a graph" {
	ctl 'alloc host/x 3M'
	echo 'fill host/x+32 i64:1,2,3,4 2560K' >graphs/g
	for line in "$(<graphs/g)" 'replay g 3' 'replay g 3'; do
		ctl 'fill host/x u8:0' "$line"
		same "$(paste -d ' ' - - - - <host/x@i64 | uniq -c | xargs)" '1 0 0 0 0 81920 1 2 3 4 16383 0 0 0 0'
	done
}
