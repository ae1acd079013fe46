#!/usr/bin/env bats
# What some kernels and containers need of a FUSE server.
# bats file_tags=once

load suite

@test "a link's size covers its target, which older kernels cut to that size" {
	echo a >host/x
	for link in map/x ../default; do
		size=$(stat -c %s $link)
		target=$(readlink $link)
		((size >= ${#target} && size > 0))
	done
}

@test "with no /dev/fuse, the message says what a container needs" {
	((EUID == 0)) || skip "hiding /dev/fuse needs root"
	mkdir "$TMP/mount" "$TMP/dev"
	find /dev -maxdepth 2 -type c ! -name fuse ! -path '/dev/pts/*' -printf '%P\0' |
		(cd /dev && xargs -0 cp -a --parents -t "$TMP/dev")
	cd /
	run -1 unshare --mount sh -c 'mount --bind "$0/dev" /dev && exec "$@" "$0/mount"' "$TMP" \
		"$XPUFS_BUILD/xpufs" -o "device=$DEVICE"
	contains "$output" '/dev/fuse: No such file'
	contains "$output" 'A container needs --device /dev/fuse'
}
