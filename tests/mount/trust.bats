#!/usr/bin/env bats
# What another user gets.
# bats file_tags=once

load suite

# denied COMMAND...: it fails for another user, for want of permission.
denied() {
	run ! setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
	contains "$output" 'Permission denied'
}

setup_file() {
	# Within other users' reach, so that only xpufs keeps them out.
	OPEN=$(mktemp -d /tmp/xpufs-open.XXXXXX)
	chmod 777 "$OPEN"
	export OPEN XPUFS_TEST_CACHE=$OPEN/cache
	BATS_FILE_TMPDIR=$OPEN mount_device
	cp "$OPEN/settings" "$BATS_FILE_TMPDIR"
}

teardown_file() {
	cd /
	end_mount "$MOUNT" && rm -r "$OPEN"
}

@test "another user gets nothing from the mount, from map/ or from the cache" {
	((EUID == 0)) || skip "it takes root to be another user"
	program basic
	echo secret >host/x
	chmod 777 host/x
	for path in "$MOUNT" "$PWD/host/x" "$PWD/map/x" "$(readlink map/x)" "$OPEN"/cache/*; do
		denied cat "$path"
	done
	denied sh -c "echo reset >$PWD/ctl"
	denied ls "$OPEN/cache"
}

@test "an entry of the cache that another user could have written is not used" {
	program first "$KERNELS/basic.cl"
	chmod 666 "$OPEN"/cache/*
	program second "$KERNELS/basic.cl"
	program third "$KERNELS/basic.cl"
	grep 'built second$' log
	grep 'built third from the cache$' log
	((EUID == 0)) || return 0
	chown 65534 "$OPEN"/cache/*
	program fourth "$KERNELS/basic.cl"
	grep 'built fourth$' log
}
