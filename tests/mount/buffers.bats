#!/usr/bin/env bats
# Buffers as ordinary files.

load suite

# Runs a command on a real file and on a buffer, as $0, and compares them.
both() {
	bash -ec "$1" "$TMP/model"
	bash -ec "$1" buffers/x
	cmp "$TMP/model" buffers/x
}

@test "bytes come back as they went in, at any size" {
	for size in 0 1 4095 65537 1048576 5000001; do
		random "$TMP/data" $size
		cp "$TMP/data" buffers/x
		same "$(stat -c %s buffers/x)" $size
		cmp "$TMP/data" buffers/x
	done
}

@test "writes at offsets, appends and changes of size match a real file" {
	random "$TMP/data" 3000000
	export DATA=$TMP/data
	both 'echo start >$0'
	both 'dd if=$DATA of=$0 bs=70001 seek=9 count=20 conv=notrunc status=none'
	both 'truncate -s 1234567 $0'
	both 'truncate -s 9M $0'
	both 'cat $DATA >>$0'
	both 'fallocate -l 20M $0'
	both 'dd if=$DATA of=$0 bs=3 seek=5000000 count=100 conv=notrunc status=none'
	both 'truncate -s 3 $0; truncate -s 100 $0'
}

@test "reads of any size and place give the same bytes" {
	random "$TMP/data" 7000000
	cp "$TMP/data" buffers/x
	for size in 4093 1000000 3M; do
		dd if=buffers/x bs=$size status=none | cmp - "$TMP/data"
	done
	cmp <(tail -c 12345 buffers/x) <(tail -c 12345 "$TMP/data")
	cmp <(tac buffers/x) <(tac "$TMP/data")
}

@test "an open file never reads stale bytes" {
	ctl 'alloc x 8M' 'fill x u8:65'
	exec 7<buffers/x
	head -c 1000000 <&7 >/dev/null
	ctl 'fill x u8:66'
	same "$(head -c 3 <&7)" BBB
	printf CCC | dd of=buffers/x bs=1 seek=1000003 conv=notrunc status=none
	same "$(head -c 4 <&7)" CCCB
	exec 7<&-
}

@test "recycled memory reads as zero, to files and to kernels" {
	program basic
	for size in 256 4194304; do
		ctl "alloc x $size" 'fill x u8:255' 'free x' "alloc x $size"
		cmp buffers/x <(head -c $size /dev/zero)
		launch basic/add global=$((size / 4)) x 1
		same "$(uniq buffers/x@i32)" 1
	done
}

# bats test_tags=once
@test "appends from several writers all land" {
	for writer in 1 2 3 4; do
		for line in {1..50}; do echo "$writer $line" >>buffers/x; done &
		writers+=($!)
	done
	wait "${writers[@]}"
	same "$(sort -u buffers/x | wc -l)" 200
}

# bats test_tags=once
@test "an append goes to the end that a command has made" {
	: >buffers/x
	exec 7>>buffers/x
	echo 1 2 >>buffers/x@u8
	printf '\003' >&7
	exec 7>&-
	holds x@u8 1 2 3
}

# bats test_tags=alone
@test "a buffer may be larger than 4 GiB" {
	(($(field max_allocation info) > 5 << 30)) || skip "the device allocates too little at once"
	program basic
	truncate -s $(((4 << 30) + 4096)) buffers/x
	printf far | dd of=buffers/x bs=1 seek=$(((4 << 30) + 4093)) conv=notrunc status=none
	launch basic/add global=1 x+4G 0x21626164
	ctl 'copy x+4G x+8 4'
	same "$(tail -c 4096 buffers/x | tr -d '\0')" 'dab!far'
	same "$(head -c 4096 buffers/x | tr -d '\0')" 'dab!'
}

@test "a stream of unknown size is moved only a few times" {
	before=$(field allocations memory)
	random "$TMP/data" 64M
	dd if="$TMP/data" bs=64K status=none >buffers/x
	cmp "$TMP/data" buffers/x
	(($(field allocations memory) - before <= 12))
}

# bats test_tags=once
@test "directories, mv, cp, chmod, touch and tar work" {
	job=$(mktemp -d -p buffers)
	echo one >"$job/a"
	cp "$job/a" "$job/b"
	mv "$job/b" buffers/c
	mv "$job" buffers/job
	chmod 600 buffers/c
	touch -d @1000000000 buffers/c
	run ! rmdir buffers/job
	tar -C buffers -cf "$TMP/all.tar" job c
	rm -r buffers/job buffers/c
	tar -C buffers -xf "$TMP/all.tar"
	same "$(stat -c '%a %Y' buffers/c) $(cat buffers/job/a buffers/c)" $'600 1000000000 one\none'
}

@test "cp inside the mount copies, and leaves the source its own" {
	random "$TMP/data" 5000000
	cp "$TMP/data" buffers/x
	truncate -s 6M buffers/x "$TMP/data"
	cp buffers/x buffers/y
	ctl 'fill x u8:0'
	cmp "$TMP/data" buffers/y
}

# bats test_tags=once
@test "a buffer that is removed while open lives until it is closed" {
	echo kept >buffers/x
	exec 7<buffers/x
	rm buffers/x
	echo other >buffers/x
	same "$(cat <&7)" kept
	exec 7<&-
}

# bats test_tags=once
@test "a launch updates the time of the buffers that it may write" {
	program basic
	ctl 'alloc x 16' 'alloc y 16' 'alloc z 16'
	touch -d @1000 buffers/{x,y,z}
	launch basic/saxpy global=4 1 x y
	launch basic/bounded global=1 ro:z 0
	same "$(stat -c %Y buffers/x buffers/z)" $'1000\n1000'
	[[ buffers/y -nt buffers/x ]]
}

# bats test_tags=once
@test "flock excludes another open of the same buffer" {
	echo 1 >buffers/x
	run -1 flock buffers/x flock -n buffers/x true
	flock -s buffers/x flock -ns buffers/x true
	flock -w 10 buffers/x true
}
