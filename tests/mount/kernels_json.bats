#!/usr/bin/env bats
# A program's kernels.json, and how xpu finds a kernel in it.

# bats file_tags=each-device

load xpu

IMAGES=$BATS_TEST_DIRNAME/../images/offload

# install_image FILE: makes the program p, and enters it.
install_image() {
	mkdir "$MOUNT/$DEVICE/programs/p"
	cp "$1" "$MOUNT/$DEVICE/programs/p/image"
	cd "$MOUNT/$DEVICE/programs/p" || return
}

@test "kernels.json has every kernel of source, and KERNEL@json has one" {
	install_image basic.cl
	same "$(jq -r '.images[].kernels[].name' kernels.json | sort)" "$(ls kernels)"
	same "$(jq -c '.parameters[] | [.name, .kind, .read_only, .scalar, .element.scalar]' kernels/saxpy@json)" \
		$'["a","number",false,"f32",null]\n["x","buffer",true,"","f32"]\n["y","buffer",false,"","f32"]'
	same "$(jq -c '.images[].kernels[] | select(.name == "add")' kernels.json)" "$(jq -c . kernels/add@json)"
	[[ ! -e kernels/nothing@json ]]
}

@test "both follow an edit, and a program that is not built has no images" {
	install_image saxpy.cl
	same "$(jq -r .name kernels/saxpy@json)" saxpy
	portable <<<'KERNEL void other() {}' >image
	same "$(jq -r '.images[].kernels[].name' kernels.json)" other
	same "$(jq -r .name kernels/other@json)" other
	[[ ! -e kernels/saxpy@json ]]
	echo -Dother=+ >options
	same "$(jq -c . kernels.json)" '{"images":[]}'
}

@test "for a compiled image it is what xpu inspect prints" {
	grep -q '^image_formats:.*SPIR-V' "$MOUNT/$DEVICE/info" || skip "the device takes no SPIR-V"
	install_image "$IMAGES/specconst.spv"
	same "$(<kernels.json)" "$(xpu inspect --json "$IMAGES/specconst.spv")"
}

@test "reading it builds no part of a program that is built in parts" {
	grep -q '^image_formats:.*SPIR-V' "$MOUNT/$DEVICE/info" || skip "the device takes no SPIR-V"
	builds=$(grep -c ' built p' "$MOUNT/$DEVICE/log" || true)
	install_image "$IMAGES/sycl_saxpy_split.so"
	same "$(jq -r '.images[].kernels[].name' kernels.json | sort)" "$(ls kernels)"
	same "$(grep -c ' built p' "$MOUNT/$DEVICE/log")" "$builds"
}

@test "xpu's messages do not name the lines that it writes" {
	fails 1 '' xpu run saxpy.cl local=3 1 in:x.txt out:-
	[[ $(<"$TMP/stderr") == 'xpu: saxpy: global=: 4 is not a multiple'* ]]
	fails 1 '' xpu run saxpy.cl global=5 1 in:x.txt:4 out:-:4
	[[ $(<"$TMP/stderr") != *line* ]]
	fails 1 '' xpu run saxpy.cl --set timeout=soon
	[[ $(<"$TMP/stderr") != *@(line|set:)* ]]
}
