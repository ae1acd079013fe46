#!/usr/bin/env bats
# Starting and ending the server.
# bats file_tags=once

load suite

setup() {
	TMP=$BATS_TEST_TMPDIR
	OWN=$TMP/mount
	mkdir "$OWN" "$TMP/vendors"
}

teardown() {
	cd /
	is_unmounted || end_mount "$OWN"
}

is_unmounted() {
	! grep -q " $OWN " /proc/self/mounts
}

# bats test_tags=each-device
@test "broken drivers hide no other, and are named" {
	only_on opencl
	cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd "$TMP/vendors"
	echo libmissing.so >"$TMP/vendors/0-missing.icd"
	echo "$XPUFS_BUILD/tests/driver-crashes.so" >"$TMP/vendors/0-crashes.icd"
	echo "$XPUFS_BUILD/tests/driver-has_no_device.so" >"$TMP/vendors/0-empty.icd"
	OCL_ICD_VENDORS=$TMP/vendors start_mount "$OWN" 2>"$TMP/said"
	same "$(field name "$OWN/$DEVICE/info")" "$(field name "$MOUNT/$DEVICE/info")"
	contains "$(<"$TMP/said")" 'skipped libmissing.so: the driver does not load'
	contains "$(<"$TMP/said")" 'driver-crashes.so: was killed by a signal'
	contains "$(<"$TMP/said")" 'driver-has_no_device.so: the driver has no device'
}

@test "with no device at all, it says what to install" {
	CUDA_VISIBLE_DEVICES='' ZE_ENABLE_ALT_DRIVERS=/dev/null OCL_ICD_FILENAMES='' \
		OCL_ICD_VENDORS=$TMP/vendors run -1 start_mount "$OWN"
	contains "$output" pocl-opencl-icd
}

@test "it serves when it was started with its standard streams closed" {
	start_mount "$OWN" "device=$DEVICE" <&- >&- 2>&-
	seq 3 >"$OWN/$DEVICE/buffers/x@i32"
	same "$(xargs <"$OWN/$DEVICE/buffers/x@i32")" '1 2 3'
}

# bats test_tags=each-device
@test "options pick devices by back end and kind, and give settings" {
	backend=$(field backend "$MOUNT/$DEVICE/info")
	kind=$(field kind "$MOUNT/$DEVICE/info")
	start_mount "$OWN" "backend=$backend,kind=$kind,pool.device.size=7M"
	same "$(awk 'NR > 1 { print $2, $3 }' "$OWN/devices" | sort -u)" "$backend $kind"
	grep -x 'pool.device.size 7M' "$OWN/$DEVICE/settings"
}

@test "bad options are refused with the reason" {
	other=$([[ $(field kind "$MOUNT/$DEVICE/info") == cpu ]] && echo gpu || echo cpu)
	for case in "device=$DEVICE,kind=$other:no device matches" 'kind=fast:expected gpu' \
		'backend=metal:expected opencl' 'staging.count=0:expected 2 to' \
		'allow_other:only its owner' 'colour:unknown option'; do
		run -1 start_mount "$OWN" "${case%%:*}"
		contains "$output" "${case#*:}"
	done
	run -1 "$XPUFS_BUILD/xpufs"
	contains "$output" usage
	"$XPUFS_BUILD/xpufs" --help | grep -q cache_size
}

# bats test_tags=each-device
@test "unmounting, SIGTERM or SIGKILL ends a running kernel's worker, and leaves no mount" {
	for ending in unmount TERM KILL; do
		start_mount "$OWN" "device=$DEVICE"
		server=$(server_of "$OWN")
		cd "$OWN/$DEVICE"
		program basic
		ctl 'alloc x 8'
		sh -c 'exec echo global=1 x >programs/basic/kernels/endless' 3>&- &
		eventually is_busy
		worker=$(pgrep -P "$server")
		cd /
		if [[ $ending == unmount ]]; then kill $! && unmount "$OWN"; else kill -$ending "$server"; fi
		eventually has_ended "$server"
		eventually has_ended "$worker"
		eventually has_ended $!
		eventually is_unmounted
		ls "$OWN"
		has_no_report "$OWN"
	done
}

@test "a server that is killed after its unmounting leaves the next one's mount alone" {
	start_mount "$OWN" "device=$DEVICE"
	old=$(server_of "$OWN")
	watchdog=$(find /proc/[0-9]*/fd/0 -maxdepth 0 -printf '%l %h\n' 2>/dev/null |
		grep -Ff <(find "/proc/$old/fd" -lname 'pipe:*' -printf '%l\n') | cut -d / -f 3)
	same "$(<"/proc/$watchdog/comm")" mount-watchdog
	exec 7<"$OWN/devices"
	unmount "$OWN"
	start_mount "$OWN" "device=$DEVICE" 7<&-
	kill -KILL "$old"
	eventually has_ended "$watchdog"
	cat "$OWN/devices"
}

# bats test_tags=each-device
@test "the server needs no privilege, and serves its owner alone" {
	((EUID == 0)) || skip "the whole suite is running without root"
	[[ -z ${XPUFS_ZE_STATE-}${XPUFS_FETCHED_DRIVER-} ]] || skip "the driver is out of another user's reach"
	backend=$(field backend "$MOUNT/$DEVICE/info")
	shared=$(mktemp -d /tmp/xpufs-user.XXXXXX)
	find "$XPUFS_BUILD" -maxdepth 1 -type f -name 'xpufs*' -exec cp -t "$shared" {} +
	portable "$KERNELS/basic.cl" >"$shared/basic.cl"
	mkdir "$shared/mount" "$shared/vendors"
	cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd "$shared/vendors" || true
	chown -R 65534:65534 "$shared"
	as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups env "HOME=$shared" TMPDIR=/tmp
		"OCL_ICD_VENDORS=$shared/vendors")

	# Where /dev/fuse is root's alone, root mounts it and hands it over.
	exec 7<>/dev/fuse
	mount -i -t fuse -o fd=7,rootmode=40000,user_id=65534,group_id=65534 xpufs "$shared/mount"
	# A driver in root's home is out of this user's reach, which renumbers the devices.
	"${as_user[@]}" "$shared/xpufs" -o "backend=$backend,cache=$shared/cache" /dev/fd/7 3>&-
	exec 7>&-
	run "${as_user[@]}" sh -ec 'cd "$HOME/mount/default"
		mkdir programs/p && cp "$HOME/basic.cl" programs/p/image
		echo 1 >buffers/x@i32 && echo global=1 x 2 >programs/p/kernels/add && cat buffers/x@i32
		chmod 444 buffers/x && ! (echo 1 >buffers/x) 2>/dev/null'
	denied=$(ls "$shared/mount" 2>&1) || true
	umount "$shared/mount"
	rm -r "$shared"
	same "$status $output" "0 3"
	contains "$denied" 'Permission denied'
}
