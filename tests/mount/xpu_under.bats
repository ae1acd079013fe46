#!/usr/bin/env bats
# xpu run --under, and the setting `exact`. Oclgrind's tests are in tests/drivers.
# shellcheck disable=SC2016 # the tool's own shell expands them
# bats file_tags=once

load xpu

nothing_is_left() {
	! grep -qF "$TMPDIR" /proc/self/mounts && ! pgrep -f "xpufs .*$TMPDIR" && ! compgen -G "$TMPDIR/xpu-*"
}

# tool NAME LINE...: a script on the PATH.
tool() {
	mkdir -p bin
	printf '%s\n' '#!/bin/bash' "${@:2}" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$PWD/bin:$PATH
}

needs_nvidia_tool() {
	only_on cuda
	needs "$1"
	cat >bad.cu <<-END
		__global__ void next(const int *x, int *y)
		{
			y[threadIdx.x] = x[threadIdx.x + 1];
		}
		__global__ void race(int *y)
		{
			__shared__ volatile int s[64];
			s[threadIdx.x] = threadIdx.x;
			y[threadIdx.x] = s[63 - threadIdx.x];
		}
	END
}

@test "a tool's words go to standard error, and its verdict to the exit status" {
	tool judge 'echo "$1" | tee report' '"${@:3}"' 'echo "the server ended with $?"' 'exit "$2"'
	run --separate-stderr -0 xpu run --under "judge 'two words' 0" saxpy.cl 2 in:x.txt out:-
	same "${lines[*]}" '2 4 6 8'
	# shellcheck disable=SC2154 # run sets it
	same "$stderr" $'two words\nthe server ended with 0'
	same "$(<report)" 'two words'
	fails 9 'xpu: judge ended with status 9' xpu run -u 'judge no 9' saxpy.cl 2 in:x.txt out:y.txt
	echo 'not a kernel' >bad.cl
	fails 3 "bad.cl" xpu run -u 'judge no 9' bad.cl 1
	nothing_is_left
}

# bats test_tags=each-device
@test "workers end in the usual way, since a tool reports only then" {
	needs cc
	cat >farewell.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		static char *role;
		static void say(void) { fprintf(stderr, "the end of %s\n", role); }
		__attribute__((constructor)) static void start(int count, char **words)
		{
			if (count == 4 && !strcmp(role = words[1], "serve"))
				atexit(say);
		}
	END
	cc -shared -fPIC -o farewell.so farewell.c
	ASAN_OPTIONS+=:verify_asan_link_order=0:detect_leaks=0
	fails 0 'the end of serve' xpu run --under "env 'LD_PRELOAD=$PWD/farewell.so'" saxpy.cl 2 in:x.txt tmp:4
}

@test "a tool that cannot be used is named" {
	fails 1 'no-such-tool' xpu run --under no-such-tool saxpy.cl 1
	fails 1 'true ended before xpufs had mounted' xpu run --under true saxpy.cl 1
	fails 2 'expected a command' xpu run --under '' saxpy.cl 1
	fails 2 'expected a command' xpu run --under "ncu 'open" saxpy.cl 1
	fails 2 'takes no --mount' xpu run --under env --mount "$MOUNT" saxpy.cl 1
	fails 2 '--log would hide the findings' xpu run --under 'oclgrind --log a' saxpy.cl 1
	nothing_is_left
}

@test "a known tool gets the options that the user has not given" {
	tool compute-sanitizer 'echo "$*"'
	fails 1 '--error-exitcode 7 --padding=8 --target-processes=all --report' \
		xpu run --under 'env compute-sanitizer --error-exitcode 7 --padding=8' saxpy.cl 1
	fails 1 '--error-exitcode=1 --padding=' xpu run --under compute-sanitizer saxpy.cl 1
}

@test "a killed call takes its tool and its kernel with it" {
	tool waiter 'echo $$ >pid' '"$@"'
	background xpu run --under waiter basic.cl endless global=1 tmp:2
	eventually sh -c 'grep -qs ^busy "$TMPDIR"/xpu-*/*/contexts/*/status'
	kill -KILL $!
	eventually nothing_is_left
	has_ended "$(<pid)"

	tool sleeper 'echo $$ >sleeping' 'exec sleep 300'
	background xpu run --under sleeper saxpy.cl 1
	eventually test -s sleeping
	kill -KILL $!
	eventually nothing_is_left
	has_ended "$(<sleeping)"
}

@test "a tool around xpu gets a server of its own, which ends with the call" {
	unset XPU_MOUNT
	XPU_IDLE=600 NV_SANITIZER_INJECTION_PORT_BASE=1 gives 'exact on' xpu with -C grep ^exact settings
	nothing_is_left
}

# bats test_tags=each-memory
@test "exact: the driver is asked for a buffer's very size, also after it has changed" {
	cd "$MOUNT/$DEVICE"
	program basic
	ctl 'set exact on' 'set trace on' 'alloc x 1236' 'run basic/add global=309 x 3'
	grep -E 'driver call: \w*(Alloc|CreateBuffer).*\b(1236|0x4d4)\b' log
	truncate -s 1228 buffers/x
	ctl 'run basic/add global=307 x 4'
	grep -E 'driver call: \w*(Alloc|CreateBuffer).*\b(1228|0x4cc)\b' log
	same "$(uniq -c buffers/x@i32 | xargs)" '307 7'
}

# bats test_tags=each-device
@test "compute-sanitizer finds a read past a buffer, and its line" {
	needs_nvidia_tool compute-sanitizer
	fails 1 'Invalid __global__ read of size 4' xpu run --under compute-sanitizer bad.cu next in:x.txt out:-
	contains "$(<"$TMP/stderr")" 'bad.cu:3'
	run --separate-stderr -0 xpu run --under compute-sanitizer bad.cu next global=3 in:x.txt out:-
	same "${lines[*]}" '2 3 4'
	contains "$stderr" 'ERROR SUMMARY: 0 errors'
}

# bats test_tags=each-device
@test "compute-sanitizer finds a race, in a launch that succeeds" {
	needs_nvidia_tool compute-sanitizer
	fails 1 'bad.cu:9' xpu run --under 'compute-sanitizer --tool racecheck' bad.cu race block=64 grid=1 tmp:64
}

# bats test_tags=each-device
@test "compute-sanitizer works around xpu too" {
	needs_nvidia_tool compute-sanitizer
	unset XPU_MOUNT
	run -1 compute-sanitizer xpu run bad.cu next in:x.txt out:-
	contains "$output" 'Invalid __global__ read of size 4'
	contains "$output" 'bad.cu:3'
	nothing_is_left
}

# bats test_tags=each-device
@test "ncu profiles the kernel, and finds its source" {
	needs_nvidia_tool ncu
	timeout 120 xpu run --under 'ncu --clock-control none --import-source yes --section SourceCounters -o report' \
		bad.cu next global=3 in:x.txt out:- >y.txt
	same "$(xargs <y.txt)" '2 3 4'
	contains "$(ncu --import report.ncu-rep --page source --print-source cuda)" 'x[threadIdx.x + 1]'
}
