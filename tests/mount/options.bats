#!/usr/bin/env bats
# Options reach the code that runs: the user's, and those that came with an image.
# bats file_tags=each-device

load suite

IMAGES=$BATS_TEST_DIRNAME/../images/offload
MULTIPLY='KERNEL void Multiply(GLOBAL float *x) { x[0] *= x[1]; }'

# The standard lets a driver ignore -cl-denorms-are-zero, or know no denormal numbers at all.
needs_flushing() {
	needs_opencl_c
	! is_oclgrind || skip "Oclgrind ignores -cl-denorms-are-zero"
}

# product PROGRAM: prints what it makes of a product that is denormal.
product() {
	echo 1.2e-38 0.5 >buffers/x@f32
	launch "$1/Multiply" global=1 x &&
		head -n 1 buffers/x@f32
}

# with_options PROGRAM OPTIONS SOURCE
with_options() {
	mkdir -p "programs/$1"
	echo "$2" >"programs/$1/options"
	program "$1" <(echo "$3")
}

@test "an option that the driver acts on at loading holds, from the cache and in a saved binary too" {
	needs_flushing
	with_options p "-D UNUSED='a b' -I /nowhere -cl-denorms-are-zero" "$MULTIPLY"
	same "$(product p)" 0
	mkdir -p contexts/other programs/saved
	cp programs/p/binary programs/saved/image
	same "$(product saved)" 0
	same "$(cat programs/{p,saved}/log | grep 'loads the binary only')" ''
	cd contexts/other
	with_options p "-D UNUSED='a b' -I /nowhere -cl-denorms-are-zero" "$MULTIPLY"
	same "$(product p)" 0
	contains "$(<log)" cache
}

@test "it holds across link/" {
	needs_flushing
	mkdir programs/p
	echo 'float product_of(float a, float b) { return a * b; }' >programs/p/link/library
	with_options p -cl-denorms-are-zero \
		'float product_of(float, float); KERNEL void Multiply(GLOBAL float *x) { x[0] = product_of(x[0], x[1]); }'
	same "$(product p)" 0
}

@test "on PoCL it can be given to a binary that was saved without it" {
	[[ $(field platform info) == 'Portable Computing Language' ]] || skip "only on PoCL"
	with_options p '' "$MULTIPLY"
	mkdir programs/saved
	cp programs/p/binary programs/saved/image
	same "$(product saved)" 6e-39
	echo -cl-denorms-are-zero >programs/saved/options
	same "$(product saved)" 0
	echo -no-driver-takes-this >programs/saved/options
	same "$(product saved)" 6e-39
	contains "$(<programs/saved/log)" 'loads the binary only without -no-driver-takes-this'
}

@test "the options that icpx stores are translated, and none is lost" {
	takes SPIR-V || skip "the device takes no SPIR-V"
	mkdir programs/p
	cp "$IMAGES/sycl_options.so" programs/p/image
	contains "$(<programs/p/contents)" '-GRF-mode -ftarget-compile-fast -foffload-fp32-prec-div -cl-denorms-are-zero'
	same "$(product p)" 0
	run ! grep 'left out' programs/p/log
}

@test "a stored option that the driver refuses is named, and takes no other with it" {
	takes SPIR-V || skip "the device takes no SPIR-V"
	[[ $(field vendor info) != Intel* || $(field kind info) != gpu ]] || skip "Intel's GPU compiler ignores what it does not know"
	mkdir programs/p
	for change in 's/-ftarget-compile-fast/-no-driver-takes-this/' "s/-ftarget-compile-fast/-no-driver 'takes -w'/"; do
		sed "$change" "$IMAGES/sycl_options.so" >"$TMP/image"
		cp "$TMP/image" programs/p/image
		same "$(product p)" 0
		same "$(grep 'left out' programs/p/log)" \
			"warning: the driver refuses the image's own option $(cut -d / -f 3 <<<"$change"), so it is left out"
	done
}
