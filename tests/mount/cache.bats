#!/usr/bin/env bats
# The disk cache of builds. Each test has a mount and a cache of its own.
# bats file_tags=each-device

load suite

setup() {
	TMP=$BATS_TEST_TMPDIR
}

teardown() {
	cd /
	end_mount "$TMP/mount"
}

mount_with() {
	start_mount "$TMP/mount" "device=$DEVICE,cache=$TMP/cache,$1"
	cd "$TMP/mount/$DEVICE" || return
}

# build NAME VALUE HOW: builds a kernel that stores VALUE, runs it, and checks how it was built.
build() {
	program "$1" <(echo "KERNEL void store(GLOBAL int *out) { out[0] = $2; }")
	same "$(sed -n "s/.*built $1 *//p" log)" "$3"
	ctl 'alloc out 4' "run $1/store global=1 out"
	holds out@i32 "$2"
}

@test "a later mount finds a build in the cache" {
	mount_with ""
	build first 1 ""
	teardown
	mount_with ""
	build again 1 "from the cache"
}

@test "a damaged entry is built again" {
	mount_with ""
	build first 1 ""
	printf damage | dd of="$(echo "$TMP"/cache/*)" bs=1 seek=500 conv=notrunc status=none
	build flipped 1 ""
	: >"$(echo "$TMP"/cache/*)"
	build emptied 1 ""
	build mended 1 "from the cache"
}

@test "the cache keeps to its size, and drops what was used longest ago" {
	mount_with ""
	build measured 1 ""
	limit=$(($(stat -c %s "$TMP"/cache/*) * 5 / 2))
	teardown
	mount_with "cache_size=$limit"
	build two 2 ""
	build one 1 "from the cache"
	build three 3 ""
	(($(cat "$TMP"/cache/* | wc -c) <= limit))
	build kept 1 "from the cache"
	build dropped 2 ""
}

@test "a cache that cannot be written does no harm" {
	touch "$TMP/cache"
	mount_with ""
	build first 1 ""
}
