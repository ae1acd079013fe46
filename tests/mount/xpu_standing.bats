#!/usr/bin/env bats
# The mount that xpu starts when there is none, and that later calls share.
# shellcheck disable=SC2016 # the command's own shell expands them
# bats file_tags=once

load xpu

# Each test runs as one script, in a mount namespace where nothing is mounted. It has a network
# namespace too, so that the names of its sockets are its own.
scenario() {
	unshare --mount --net true || skip "needs namespaces"
	export XDG_RUNTIME_DIR=$TMP/run XPU_IDLE=600
	mkdir "$XDG_RUNTIME_DIR"
	{
		declare -f "$1" where server keeper nothing_stands same contains eventually has_ended
		echo "$1"
	} >"$TMP/scenario"
	alone "unshare --net bash -e '$TMP/scenario'"
}

teardown() {
	local server

	for server in $(server ''); do kill "$server" || true; done
	eventually nothing_stands
}

where() {
	"$@" xpu with printenv XPU_MOUNT
}

server() {
	pgrep -f "/xpufs -f .*${1:-$XDG_RUNTIME_DIR}"
}

keeper() {
	ps -o ppid= -p "$(server "$1")" | tr -d ' '
}

nothing_stands() {
	! server '' && [[ -z $(ls -A "$XDG_RUNTIME_DIR") ]]
}

first_calls() {
	for i in 1 2 3 4 5 6 7 8; do where >"point$i" & done
	wait
	same "$(cat point? | uniq -c | xargs)" "8 $(cd / && where env TERM=other)"
	same "$(server '' | wc -l)" 1
	same "$(xpu run saxpy.cl 2 in:x.txt out:- | xargs)" '2 4 6 8'
	compgen -G "$(<point1)/*/contexts/xpu-0"
	same "$(XPU_MOUNT=private xpu with --mount standing printenv XPU_MOUNT)" "$(<point1)"
}

@test "many first calls start one mount, which later calls use" {
	scenario first_calls
}

holding() {
	point=$(where 7<x.txt 2>&1 | cat)
	for process in "$(server "$point")" "$(keeper "$point")"; do
		same "$(readlink "/proc/$process/cwd")" /
		same "$(find "/proc/$process/fd" -lname "$PWD/*")" ''
		same "$(ps -o sid= -p "$process" | xargs)" "$(keeper "$point")"
	done
	same "$(unshare --mount sh -c 'umount -l "$0"; stat -c %a "$0"' "$point")" 700
}

@test "it holds nothing of the caller's, and its directory is the user's alone" {
	scenario holding
}

surroundings() {
	first=$(where)
	mkdir programs
	cp "$XPUFS_BUILD"/xpu "$XPUFS_BUILD"/xpufs programs
	find "$XPUFS_BUILD" -maxdepth 1 -type f -name 'xpufs-*' -exec ln -st programs {} +
	PATH=$PWD/programs:$PATH
	copy=$(where)
	touch programs/xpufs
	{
		echo "$first"
		echo "$copy"
		where
		where env CUDA_VISIBLE_DEVICES=0
		where env AnyDriversOwnVariable=1
		where nice
		where sh -c 'umask 077; exec "$@"' -
		where unshare --mount
	} >points
	same "$(sort -u points | wc -l)" 8
	eventually sh -c 'test "$(ls "$XDG_RUNTIME_DIR" | wc -l)" = 4'
}

@test "calls with other surroundings have other mounts, of which four stay" {
	scenario surroundings
}

in_use() {
	export XPU_IDLE=1
	# While `later` comes and goes, the others have had no new call for longer than that.
	mkfifo gate
	ROLE=called xpu with sh -c 'echo "$XPU_MOUNT" >called; cat gate' &
	eventually test -s called
	ROLE=opened xpu with sh -c 'echo "$XPU_MOUNT" >opened; exec 8<"$XPU_MOUNT/README"; cat gate &'
	later=$(where)
	eventually test ! -e "$later"
	test -e "$(<called)/devices"
	test -e "$(<opened)/devices"
	: >gate
	eventually nothing_stands
}

@test "it ends when idle, but not under a call or an open file" {
	scenario in_use
}

endings() {
	for ending in 'kill -KILL $(server $point)' 'kill $(keeper $point)' 'umount -l $point' \
		'kill -KILL $(keeper $point)' 'kill -KILL $(keeper $point) $(pgrep -P $(server $point)) $(server $point)'; do
		point=$(where)
		old=$(server "$point")
		eval "$ending" || true
		[[ $ending != *-KILL*keeper* ]] || eventually has_ended "$old"
		xpu with test -e x.txt
	done
	point=$(where)
	eventually sh -c 'test "$(echo "$XDG_RUNTIME_DIR"/*)" = "$0"' "$point"
}

@test "however it ends, the next call works and nothing is left" {
	scenario endings
}

failing() {
	for i in 1 2; do
		OCL_ICD_VENDORS=$PWD/none OCL_ICD_FILENAMES='' CUDA_VISIBLE_DEVICES='' ZE_AFFINITY_MASK=99 \
			where 2>message && false
		contains "$(<message)" 'no compute device was found'
	done
	XPU_IDLE=soon where 2>message && false
	contains "$(<message)" "XPU_IDLE is 'soon'"
}

@test "a mount that fails says why, to each call" {
	scenario failing
}
