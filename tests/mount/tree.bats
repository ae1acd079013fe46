#!/usr/bin/env bats
# The files that tell something.
# bats file_tags=once

load suite

@test "looking at the whole tree starts no worker" {
	ls -lR "$MOUNT" >/dev/null
	du -a "$MOUNT" >/dev/null
	find "$MOUNT" -type f -exec cat {} + >/dev/null
	same "$(<status)" idle
	run -1 pgrep -P "$(server_of "$MOUNT")"
}

# bats test_tags=each-device
@test "the example of the manual" {
	needs_opencl_c
	cd "$MOUNT/default"
	mkdir programs/demo
	cp "$BATS_TEST_DIRNAME/../../docs/examples/saxpy.cl" programs/demo/image
	seq 1 4 >buffers/x@f32
	truncate -s 16 buffers/y
	echo 'global=4 a=2.5 x=x y=y' >programs/demo/kernels/saxpy
	same "$(cat buffers/y@f32)" $'2.5\n5\n7.5\n10'
}

# bats test_tags=each-device
@test "the top has a README, the table of devices and the default" {
	same "$(ls ..)" "$(printf '%s\n' README default devices stalls "$DEVICE" | sort)"
	same "$(readlink ../default)" "$DEVICE"
	contains "$(grep "^$DEVICE " ../devices)" "$(field name info)"
	(($(wc -l <../README) <= 24))
}

# bats test_tags=each-device
@test "info is made of keys and values" {
	run -1 grep -vE '^[a-z_]+: ' info
	(($(field memory info) > 0))
	contains "$(field memory_kinds info)" "$MEMORY"
}

@test "generated files have size 0, and removing one does nothing" {
	same "$(stat -c %s info status memory settings ctl | sort -u)" 0
	rm -f info ctl
	contains "$(<info)" "name: "
	ctl trim
	run ! sh -c 'echo x >info'
	run ! touch new
}

@test "a generated file is a snapshot from its open" {
	exec 7<memory
	ctl 'alloc late 16'
	run -1 grep late <&7
	exec 7<&-
	grep late memory
}

@test "the log has each error with its time and its writer" {
	run ! bash -c 'echo $$ >"$0"; echo nonsense >ctl' "$TMP/pid"
	grep -E "^[0-9-]{10}T[0-9:.]+ pid $(<"$TMP/pid"): error: line 1: 'nonsense' is not a command" log
}

@test "a name with control characters stays on one line" {
	echo 1 >buffers/$'a\nb\033'
	contains "$(<memory)" 'a\x0ab\x1b'
}

# bats test_tags=each-device
@test "what a kernel prints is in output when the launch returns, until that is truncated" {
	program basic
	launch basic/say global=2 7
	same "$(sort output)" $'item 0 says 7\nitem 1 says 7'
	: >output
	same "$(<output)" ""
	launch basic/say global=1 8
	same "$(<output)" 'item 0 says 8'
}
