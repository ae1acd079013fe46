#!/usr/bin/env bats
# Drivers that take long to list their devices, or never do.
# bats file_tags=once

load suite

setup() {
	TMP=$BATS_TEST_TMPDIR
	only_on opencl
	mkdir "$TMP/vendors"
	cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd "$TMP/vendors"
}

teardown() {
	rm -f "$TMP/hold"
	if grep -q " $TMP/mount " /proc/self/mounts; then end_mount "$TMP/mount"; fi
}

# mount_with FAULT...: those drivers of broken_driver.c come after the real ones.
mount_with() {
	for fault; do
		echo "$XPUFS_BUILD/tests/driver-$fault.so" >"$TMP/vendors/zz-$fault.icd"
	done
	BROKEN_DRIVER_HOLD=$TMP/hold OCL_ICD_VENDORS=$TMP/vendors start_mount "$TMP/mount" 2>"$TMP/said"
	seq 3 >"$TMP/mount/$DEVICE/buffers/x@i32"
	same "$(xargs <"$TMP/mount/$DEVICE/buffers/x@i32")" '1 2 3'
}

@test "a driver that hangs is named, and the mount comes up while it cannot even be killed" {
	touch "$TMP/hold"
	mount_with hangs cannot_be_killed
	contains "$(<"$TMP/said")" 'driver-hangs.so: the driver hangs: it gave no answer in'
	contains "$(<"$TMP/said")" 'driver-cannot_be_killed.so: the driver hangs'
	[[ -s $TMP/hold ]] || skip "this system lets no process trace its parent"
	[[ -e /proc/$(<"$TMP/hold")/fd/1 ]]
}

@test "a driver that is slow but at work is waited for" {
	mount_with is_slow
	contains "$(<"$TMP/said")" 'driver-is_slow.so: the driver has no device'
}
