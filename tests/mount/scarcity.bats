#!/usr/bin/env bats
# Each allocation that an operation makes fails in turn: alone, and with all that follow it.

load suite

setup_file() {
	export FAILING_MEMORY=$BATS_FILE_TMPDIR/counts
	truncate -s 8 "$FAILING_MEMORY"
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$XPUFS_BUILD/tests/failing-memory.so mount_device
}

# fail_after SUCCESSES FAILURES
fail_after() {
	local bytes

	printf -v bytes '\\x%02x\\x%02x\\0\\0' $(($1 % 256)) $(($1 / 256)) $(($2 % 256)) $(($2 / 256))
	printf %b "$bytes" 1<>"$FAILING_MEMORY"
}

failures_left() {
	od -An -j4 -tu4 "$FAILING_MEMORY"
}

# Buffers that are cold: the pools and the stages hold nothing to spare.
prepare() {
	rm -f buffers/* host/* "$TMP/saved"
	printf '%s\n' "load x $TMP/old" 'alloc y 1536K' >ctl
	cp "$TMP/old" host/x
	echo trim >ctl
}

# starve OPERATION CHECK: runs the shell command with each allocation failing. Either it fails with
# ENOSPC and a message and x and host/x are as they were, or it succeeds and so does CHECK.
starve() {
	local failures successes refusals=0

	random "$TMP/old" 1536K
	random "$TMP/new" 5M
	export TMP
	for failures in 1 1000; do
		for ((successes = 0; ; successes++)); do
			prepare
			fail_after $successes $failures
			run bash -ec "$1"
			left=$(failures_left)
			fail_after 0 0
			echo "$failures after $successes: $output"
			if ((status)); then
				contains "$output" 'No space left'
				grep -E 'memory|no room' error
				cmp buffers/x "$TMP/old"
				cmp host/x "$TMP/old"
				refusals=$((refusals + 1))
			else
				bash -ec "$2"
			fi
			((left < failures)) || break
		done
	done
	((refusals > 0))
}

@test "alloc, truncate and fallocate" {
	for x in buffers/x host/x; do
		starve "echo alloc $x 5M >ctl" "cmp $x <(head -c 5M /dev/zero)"
		starve "truncate -s 5M $x" "cmp $x <(cat \$TMP/old /dev/zero | head -c 5M)"
		starve "fallocate -l 5M $x" "cmp $x <(cat \$TMP/old /dev/zero | head -c 5M)"
	done
}

@test "writing and reading" {
	for x in buffers/x host/x; do
		starve "dd if=\$TMP/new of=$x bs=1000K count=1 conv=notrunc oflag=append" \
			"cmp $x <(cat \$TMP/old && head -c 1000K \$TMP/new)"
	done
	starve 'cat buffers/x >$TMP/saved' 'cmp $TMP/saved $TMP/old'
}

# Each write that extends a host buffer is an allocation, and so one more run of the whole operation.
# That is why the text comes in a few large writes, and not straight from seq.
@test "text views" {
	seq 600000 >"$TMP/text"
	perl -e 'print pack "l*", 1 .. 600000' >"$TMP/values"
	for x in buffers/x host/x; do
		starve "dd if=\$TMP/text bs=512K >$x@i32" "cmp $x \$TMP/values"
	done
	starve 'dd if=$TMP/text bs=512K >>buffers/x@i32' 'cat $TMP/old $TMP/values | cmp - buffers/x'
	starve 'seq 3000 >host/x@i32' 'cmp host/x@i32 <(seq 3000)'
}

@test "load and save" {
	for x in buffers/x host/x; do
		starve "echo load $x \$TMP/new >ctl" "cmp $x \$TMP/new"
	done
	starve 'echo save host/x $TMP/saved >ctl' 'cmp $TMP/saved $TMP/old'
}

@test "copies, fills and launches" {
	program basic
	starve 'echo copy x x+4 1M >ctl' 'cmp -n 1M -i 4:0 buffers/x $TMP/old'
	starve 'echo fill host/x u8:0 >ctl' 'cmp -n 1536K host/x /dev/zero'
	starve 'cp host/x buffers/z' 'cmp buffers/z $TMP/old'
	for check in off on; do
		ctl "set check $check"
		starve 'echo run basic/mix global=393216 host/x y 0 >ctl' 'cmp buffers/y $TMP/old'
	done
}

@test "a copy from another context" {
	mkdir contexts/a
	random contexts/a/buffers/x 3M
	export -f copy_into
	starve 'copy_into contexts/a/buffers/x buffers/x 1572864' \
		'cmp buffers/x <(cat $TMP/old contexts/a/buffers/x)'
}
