# For tests on a driver that executes nothing: each has a context of its own, with the trace on.

export IMAGES=$BATS_TEST_DIRNAME/../images/offload

setup() {
	TMP=$BATS_TEST_TMPDIR
	mkdir "$MOUNT/$DEVICE/contexts/own"
	cd "$MOUNT/$DEVICE/contexts/own" || return
	ctl 'set trace on' 'alloc x 1K' 'alloc y 1K'
	mkdir programs/p
}

teardown() {
	cd "$MOUNT/$DEVICE" || return
	echo "the last error: $(<contexts/own/error)"
	rmdir contexts/own
	if grep -q " $TMP/mount " /proc/self/mounts; then end_mount "$TMP/mount"; fi
}
