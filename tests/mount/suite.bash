# What each file of the suite shares: one mount for the file, and for each test the directory of
# $DEVICE, empty, as the working directory.

bats_require_minimum_version 1.8.0
load ../mount/mounting
load ../level-zero/audit

export LC_ALL=C
KERNELS=$BATS_TEST_DIRNAME/../kernels

mount_device() {
	export MOUNT=$BATS_FILE_TMPDIR/mount
	start_mount "$MOUNT" "device=$DEVICE,memory=$MEMORY"
	cp "$MOUNT/$DEVICE/settings" "$BATS_FILE_TMPDIR/settings"
}

setup_file() {
	mount_device
}

teardown_file() {
	cd /
	[[ -z ${MOUNT-} ]] || end_mount "$MOUNT"
}

setup() {
	TMP=$BATS_TEST_TMPDIR
	cd "$MOUNT/$DEVICE" || return
}

teardown() {
	cd "$MOUNT/$DEVICE" || return
	echo "the last error: $(<error)"
	[[ $(<status) == idle ]] || echo reset >ctl
	find buffers host shared queues graphs programs contexts -mindepth 1 -maxdepth 1 -exec rm -r {} +
	sed 's/^/set /' "$BATS_FILE_TMPDIR/settings" >ctl
	[[ -z ${XPUFS_ZE_STATE-} ]] || audit_test_driver || return
	cd /
}

# field KEY FILE: the value on the line "KEY: VALUE".
field() {
	sed -n "s/^$1: //p" "$2"
}

only_on() {
	[[ $(field backend "$MOUNT/$DEVICE/info") == "$1" ]] || skip "only on $1"
}

takes() {
	[[ $(field image_formats "$MOUNT/$DEVICE/info") == *"$1"* ]]
}

needs_opencl_c() {
	takes 'OpenCL C' || skip "the device takes no OpenCL C"
}

# For a test that makes a buffer in host/ while a kernel runs without end.
needs_pinning_beside_kernels() {
	[[ $(field platform "$MOUNT/$DEVICE/info") != 'NVIDIA CUDA' ]] ||
		skip "NVIDIA's OpenCL may pin memory only once the kernel has ended"
}

needs_spirv() {
	takes SPIR-V || skip "the device takes no SPIR-V"
}

# lacks WHAT: skips the test. CI has installed everything, so there it fails.
lacks() {
	[[ -n ${CI-} ]] || skip "it needs $1"
	echo "it needs $1"
	return 1
}

# needs PROGRAM...
needs() {
	local program

	for program; do
		command -v "$program" >/dev/null || lacks "$program"
	done
}

# Sets PYTHON to one that has NumPy.
needs_numpy() {
	for PYTHON in /usr/bin/python3 python3; do
		if "$PYTHON" -c 'import importlib.util as u; exit(not u.find_spec("numpy"))' 2>/dev/null; then
			return
		fi
	done
	lacks NumPy
}

has_doubles() {
	[[ $(field doubles "$MOUNT/$DEVICE/info") != no ]]
}

is_oclgrind() {
	[[ $(field platform "$MOUNT/$DEVICE/info") == Oclgrind ]]
}

needs_faults() {
	! is_oclgrind || skip "Oclgrind reports a bad access, and goes on"
}

needs_addresses() {
	[[ $MEMORY != cl_mem ]] || skip "cl_mem has no addresses"
}

# Prints what comes in, or the named files, after the words that every back end's compiler needs.
portable() {
	cat "$KERNELS/portable.h" "${@:--}"
}

# program NAME [FILE]: builds tests/kernels/NAME.cl, or FILE.
program() {
	mkdir -p "programs/$1"
	portable "${2:-$KERNELS/$1.cl}" >"$TMP/image"
	cp "$TMP/image" "programs/$1/image"
}

# launch PROGRAM/KERNEL WORD...
launch() {
	echo "${*:2}" >"programs/${1%%/*}/kernels/${1#*/}"
}

ctl() {
	printf '%s\n' "$@" >"$TMP/commands"
	cat "$TMP/commands" >ctl
}

same() {
	[[ $1 == "$2" ]] || {
		printf 'got:      %s\nexpected: %s\n' "$1" "$2"
		return 1
	}
}

contains() {
	[[ $1 == *"$2"* ]] || same "$1" "...$2..."
}

# holds BUFFER@TYPE NUMBER...
holds() {
	same "$(paste -sd ' ' "buffers/$1")" "${*:2}"
}

# refused ERRNO MESSAGE COMMAND...: the command fails with that errno, and `error` has the message.
refused() {
	local -A reasons=([EINVAL]='Invalid argument' [ENOENT]='No such file' [EIO]='Input/output error'
		[ENOEXEC]='Exec format error' [ENOSPC]='No space left' [EFBIG]='File too large'
		[E2BIG]='Argument list too long' [EBUSY]='Device or resource busy' [ETIME]='Timer expired'
		[ELIBACC]='Can not access a needed shared library')
	local said

	if said=$("${@:3}" 2>&1); then
		echo "succeeded: ${*:3}"
		return 1
	fi
	contains "$said" "${reasons[$1]?}"
	contains "$(<error)" "$2"
}

# ends_with STATUS PID: waits for a job in the background, which must end with that status.
ends_with() {
	local status=0

	wait "$2" || status=$?
	same "status $status" "status $1"
}

latest_worker() {
	sed -n 's/.*started worker //p' log | tail -n 1
}

is_busy() {
	[[ $(<status) == busy* ]]
}

# While the worker is stopped no command can finish, however long the test takes meanwhile.
stop_worker() {
	kill -STOP "$(latest_worker)"
	eventually has_stopped "$(latest_worker)"
}

has_stopped() {
	! grep -qE '^State:\s[RSD]' "/proc/$1"/task/*/status
}

resume_worker() {
	kill -CONT "$(latest_worker)"
}

# copy_into FROM TO OFFSET: copy_file_range(2) into the middle of a file, which no tool does.
copy_into() {
	python3 -c 'import os, sys
source, target = os.open(sys.argv[1], os.O_RDONLY), os.open(sys.argv[2], os.O_WRONLY)
os.copy_file_range(source, target, 1 << 30, 0, int(sys.argv[3]))' "$@"
}

# random FILE SIZE
random() {
	head -c "$2" /dev/urandom >"$1"
}

# Prints how many rounds make basic/slow take about a fifth of a second. A test may use such a kernel
# to give a fault time to show, but must also pass if it ends at once.
slow_rounds() {
	local rounds=100000 slow_in_a_row=0 start taken

	ctl 'alloc scratch 8' 'run basic/slow global=1 scratch 1'
	# On a busy machine one launch can be slow by chance.
	while ((slow_in_a_row < 2)); do
		start=${EPOCHREALTIME/./}
		launch basic/slow global=1 scratch $rounds || return
		taken=$((${EPOCHREALTIME/./} - start))
		if ((taken < 40000)); then rounds=$((rounds * 4)) slow_in_a_row=0; else ((++slow_in_a_row)); fi
	done
	echo $((rounds * 200000 / taken))
}

# start_endless FILE: has a kernel that never ends write to the buffer `stuck`.
start_endless() {
	ctl 'alloc stuck 8'
	echo 'run basic/endless global=1 stuck' >"$1"
	eventually is_busy
}
