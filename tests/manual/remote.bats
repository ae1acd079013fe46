#!/usr/bin/env bats
# The tree through sshfs, with the options that docs/remote.md gives.
# bats file_tags=once

load ../mount/suite
load sshd

# mount_remote DIRECTORY [OPTION]: leaves that option out.
mount_remote() {
	local options

	options=$(sed -n 's/^sshfs .* -o //p' "$BATS_TEST_DIRNAME/../../docs/remote.md" |
		tr , '\n' | grep -vx "${2-}" | paste -sd ,)
	mkdir "$1"
	sshfs -F "$SSH/ssh_config" "gpubox:$MOUNT" "$1" -o "$options" 3>&-
}

setup_file() {
	hash micromamba ssh sshfs 2>/dev/null || return 0
	export SSH=$BATS_FILE_TMPDIR/ssh
	mount_device
	start_sshd "$SSH"
}

teardown_file() {
	[[ -n ${MOUNT-} ]] || return 0
	local status=0

	end_sshd "$SSH" || status=1
	end_mount "$MOUNT" && return $status
}

setup() {
	needs ssh sshfs
	[[ -n ${MOUNT-} ]] || skip "sshd comes from conda-forge, through micromamba"
	TMP=$BATS_TEST_TMPDIR
	mount_remote "$TMP/remote"
	cd "$TMP/remote/$DEVICE" || return
	program basic
}

teardown() {
	[[ -n ${MOUNT-} ]] || return 0
	cd "$MOUNT/$DEVICE" || return
	echo "the last error: $(<error)"
	[[ $(<status) == idle ]] || echo reset >ctl
	unmount "$TMP/remote"
	[[ ! -d $TMP/other ]] || unmount "$TMP/other"
	find buffers queues graphs programs -mindepth 1 -maxdepth 1 -exec rm -rf {} +
	cd /
}

@test "the main job" {
	seq 1 4 >buffers/x@f32
	truncate -s 16 buffers/y
	launch basic/saxpy global=4 2.5 x y
	holds y@f32 2.5 5 7.5 10
	same "$(<../devices)" "$(<"$MOUNT/devices")"
	same "$(<programs/basic/kernels/saxpy)" "$(<"$MOUNT/$DEVICE/programs/basic/kernels/saxpy")"
	rm -r programs/basic buffers/x
	same "$(echo programs/* buffers/*)" 'programs/* buffers/y'
}

@test "bytes, text and lines that take many packets arrive whole, and once" {
	random "$TMP/data" 5000001
	cp "$TMP/data" buffers/data
	cmp "$TMP/data" "$MOUNT/$DEVICE/buffers/data"
	cp buffers/data "$TMP/back"
	cmp "$TMP/data" "$TMP/back"

	seq 200000 >buffers/x@i32
	yes 'global=200000 x 1' | head -n 2500 >programs/basic/kernels/add
	cp buffers/x@i32 "$TMP/back"
	seq 2501 202500 | cmp - "$TMP/back"
}

@test "what a command changes is seen at once" {
	next_number() {
		dd bs=4 count=1 status=none <&5 | od -An -tu4 | xargs
	}

	ctl 'alloc x 1M'
	exec 5<buffers/x
	same "$(next_number)" 0
	launch basic/add global=256K x 7
	same "$(next_number)" 7

	same "$(stat -c %s - <&5)" 1048576
	ctl 'alloc x 8'
	same "$(stat -c %s - <&5) $(stat -c %s buffers/x)" '8 8'
	exec 5<&-

	ctl 'free x'
	echo anew >buffers/x
}

@test "queues, graphs, and the far machine's files" {
	printf '\1\0\0\0' >"$TMP/in"
	echo 'run basic/add global=1 x 2' >graphs/g
	printf '%s\n' "load x $TMP/in" 'replay g 10' "save x $TMP/out" >queues/q
	sync queues/q
	same "$(od -An -td4 "$TMP/out" | xargs)" 21
}

@test "a bad descriptor or number fails its write, says why, and changes nothing" {
	echo 1 >buffers/x@i32
	refused EIO "'many': expected" launch basic/add global=1 x many
	refused EIO "there is no buffer 'z'" launch basic/add global=1 z 1
	refused ENOENT "has no kernel 'sub'" launch basic/sub global=1 x 1
	refused EIO 'x@i32: line 1' bash -c 'echo 2.5 >buffers/x@i32'
	holds x@i32 1

	printf abc >buffers/odd
	run -1 cat buffers/odd@i32
	contains "$(<error)" 'not a whole number'
}

@test "the failed file reads as its message, once" {
	exec 5<>ctl
	run ! bash -c 'echo frobnicate >&5'
	same "$(timeout 60 cat <&5 | head -n 2)" "$(<error)"
	contains "$(<error)" frobnicate
}

@test "a failed build shows in status and log, and no old kernel runs" {
	echo 1 >buffers/x@i32
	same "$(<programs/basic/status)" built
	portable <<<'KERNEL void add(GLOBAL int *x, int n) { x[0] = misspelt; }' >"$TMP/image"
	cp "$TMP/image" programs/basic/image
	same "$(<programs/basic/status)" failed
	contains "$(<programs/basic/log)" misspelt
	run ! launch basic/add global=1 x 1
	contains "$(<error)" 'did not build'
	holds x@i32 1
}

@test "a queue's failure fails the wait, and its buffer does not open" {
	start_endless queues/q
	ctl reset
	refused EIO 'the device was reset' ctl wait
	run -1 cat buffers/stuck
	contains "$(<error)" 'were lost'
}

@test "an endless kernel holds up no other file, and reset ends it" {
	ctl 'alloc x 8'
	sh -c 'echo run basic/endless global=1 x >ctl' 3>&- &
	eventually is_busy
	echo reset >queues/stop
	status=0
	wait $! || status=$?
	((status))
	same "$(<status)" idle
}

@test "ssh can start a mount and return, and run xpu on a pipe" {
	far() {
		timeout 120 ssh -F "$SSH/ssh_config" gpubox "cd $TMP && PATH=$XPUFS_BUILD:\$PATH" \
			"&& export XDG_CACHE_HOME=$TMP ${OCL_ICD_VENDORS:+OCL_ICD_VENDORS=$OCL_ICD_VENDORS} && $1" 3>&-
	}

	cp "$BATS_TEST_DIRNAME/../../docs/examples/saxpy.cl" "$TMP"
	far 'mkdir -p gpu && xpufs gpu'
	run --separate-stderr far 'xpu run -m gpu saxpy.cl 3 in:- out:-' <<<'1 2'
	far 'fusermount3 -u gpu'
	same "$status ${lines[*]}" '0 3 6'
}

@test "without direct_io files read as empty, as the page says" {
	mount_remote "$TMP/other" direct_io
	run -0 cat "$TMP/other/devices"
	same "$output" ''
}
