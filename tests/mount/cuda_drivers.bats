#!/usr/bin/env bats
# What differs between CUDA's devices, drivers and toolkits.
# bats file_tags=each-device

load suite

IMAGES=$BATS_TEST_DIRNAME/../images/cuda

@test "of a fatbin, the most specific code that suits the device runs" {
	only_on cuda
	declare -A expected=([sm_80]=800 [sm_86]=800 [sm_89]=800 [sm_90]=902 [sm_100]=1002 [sm_103]=1001
		[sm_110]=900 [sm_120]=1202 [sm_121]=900)
	target=${expected[$(field api_version info)]-}
	[[ -n $target ]] || skip "the image has nothing for this device"
	mkdir programs/p
	cp "$IMAGES/targets.fatbin" programs/p/image
	ctl 'alloc x 4' 'run p/tell global=1 x'
	holds x@i32 "$target"
}

@test "fatbins are linked although their PTX is newer than the driver" {
	only_on cuda
	[[ $(field api_version info) == sm_[89]? ]] || skip "the images have no cubin for this device"
	mkdir programs/p
	for half in library user; do
		sed 's/^\.version ...$/.version 9.9/' "$IMAGES/linked_$half.fatbin" >"$TMP/$half"
		grep -qa '^\.version 9\.9$' "$TMP/$half"
	done
	cp "$TMP/library" programs/p/link/
	cp "$TMP/user" programs/p/image
	echo 5 >buffers/x@i32
	launch p/use global=1 x
	holds x@i32 15
}

@test "a symbol that nothing defines is named" {
	only_on cuda
	mkdir programs/p
	echo '__device__ int other(int x) { return x; }' >programs/p/link/library
	refused ENOEXEC triple cp "$IMAGES/linked_user.fatbin" programs/p/image
}

@test "info has the UUID and the PCI address that nvidia-smi gives" {
	[[ $(field vendor info) == NVIDIA* ]] || skip "only on NVIDIA's devices"
	needs nvidia-smi
	[[ $(field uuid info) =~ ^[0-9a-f]{32}$ && $(field pci_address info) == ????:??:??.? ]]
	contains "$(nvidia-smi -L | tr -d -)" "$(field uuid info)"
	contains "$(nvidia-smi --query-gpu=pci.bus_id --format=csv | tr A-F a-f)" "$(field pci_address info)"
}

@test "addresses are reserved beyond a region's end" {
	only_on cuda
	mkdir contexts/own
	cd contexts/own
	ctl 'set trace on' 'alloc a 64M' 'fill a u8:1'
	reserved=$(sed -En 's/.*cuMemAddressReserve\([^,]+, ([0-9]+),.*/\1/p' log)
	mapped=$(sed -En 's/.*cuMemMap\([^,]+, ([0-9]+),.*/\1/p' log)
	((mapped >= 64 << 20 && reserved > mapped))
}
