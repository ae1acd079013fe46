#!/usr/bin/env bats
# Intel's OpenCL driver for GPUs, made to write what it would send to one into a file. Nothing
# executes, so these tests read the driver's answers in the trace, and never a buffer.

load ../mount/suite
load ../drivers/capture

# accepted PATTERN...: a call that starts like each was made, and succeeded.
accepted() {
	for pattern; do
		grep -qE "driver call: (opencl\\.)?$pattern.* = 0\$" log || same "no call" "$pattern"
	done
}

# bats test_tags=each-device
@test "it is a GPU with every kind of memory" {
	same "$(field kind info): $(field memory_kinds info)" 'gpu: usm svm cl_mem'
}

@test "launches, copies and fills are taken" {
	portable "$KERNELS/spaces.cl" >"$TMP/image"
	cp "$TMP/image" programs/p/image
	ctl 'alloc host/h 1K' 'fill x f32:1' 'copy host/h x' 'copy x y' 'run p/scale global=16 x y+512' \
		'run p/ids global=16 offset=4 host/h'
	accepted clEnqueueNDRangeKernel 'clEnqueue\w*Fill'
	same "$(<status)" idle
}

# bats test_tags=each-device
@test "a global of SPIR-V can be written, in a saved binary and a linked program too" {
	mkdir programs/{saved,linked}
	cp "$IMAGES/global.spv" programs/p/image
	cp programs/p/binary programs/saved/image
	echo 'int unused(void) { return 0; }' >programs/linked/link/library
	cp "$IMAGES/global.spv" programs/linked/image
	for name in p saved linked; do
		echo 99 >programs/$name/globals/counter@i32
		launch $name/bump global=1 x
	done
	same "$(grep -c 'clGetDeviceGlobalVariablePointerINTEL(.* = 0$' log)" 3
}

# bats test_tags=each-device
@test "uses= sets the flag of each kind of memory" {
	program structs
	ctl 'alloc shared/s 1K' 'run structs/through_table global=1 x uses=shared/s'
	accepted "clSetKernelExecInfo\(\w+, $((0x4202)),"
	launch structs/through_table global=1 x uses=y
	accepted "clSetKernelExecInfo\(\w+, $((0x4201)),"
}

# stored_options_on FAMILY: prints what became of the options that icpx stored, and the build's log.
stored_options_on() {
	[[ $1 != pvc ]] || export HardwareInfoOverride=2x4x16
	ProductFamilyOverride=$1 start_mount "$TMP/mount" "device=$DEVICE,cache_size=0"
	mkdir "$TMP/mount/$DEVICE/programs/p"
	cp "$IMAGES/sycl_options.so" "$TMP/mount/$DEVICE/programs/p/image"
	grep -aoz 'XPUFSOPT.*' "$TMP/mount/$DEVICE/programs/p/binary" | tr '\0' '\n'
	cat "$TMP/mount/$DEVICE/programs/p/log"
	end_mount "$TMP/mount"
}

# bats test_tags=each-device
@test "the options that icpx stores are put in the driver's words, and those for one family go to it alone" {
	common="-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000' -cl-fp32-correctly-rounded-divide-sqrt -cl-denorms-are-zero"
	given=$(stored_options_on tgllp)
	contains "$given" "$common"
	[[ $given != *GRF* && $given != *'left out'* ]]
	contains "$(stored_options_on pvc)" "-ze-intel-enable-auto-large-GRF-mode $common"
}
