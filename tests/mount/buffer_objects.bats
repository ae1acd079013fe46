#!/usr/bin/env bats
# What an OpenCL driver is given for a buffer, or a part of one.

load suite

only_with_cl_mem() {
	[[ $MEMORY == cl_mem ]] || skip "only with cl_mem"
}

# calls FUNCTION: how often the trace has it.
calls() {
	grep -c "driver call: $1(" log || true
}

in_own_context() {
	mkdir contexts/own
	cd contexts/own || return
}

@test "a constant buffer may be tiny, as large as every device allows, or the end of a larger one" {
	needs_opencl_c
	program spaces
	echo 2 3 >buffers/tiny@f32
	ctl 'alloc full 64K' 'fill full f32:5' 'alloc large 1M' 'fill large f32:7' 'alloc x 8' 'fill x f32:1'
	for factors in tiny full large+1044480; do
		launch spaces/scale global=2 $factors x
	done
	holds x@f32 70 105
}

@test "launches make one sub-buffer for each offset, however many they are" {
	only_with_cl_mem
	in_own_context
	program basic
	step=$(field alignment info)
	ctl "alloc x $((step + 4))" 'set trace on' 'run basic/add global=1 x 1' "run basic/add global=1 x+$step 2"
	made=$(calls clCreateSubBuffer)
	((made > 0))
	for _ in {1..20}; do
		ctl 'run basic/add global=1 x 1' "run basic/add global=1 x+$step 2"
	done
	same "$(calls clCreateSubBuffer)" "$made"
	same "$(sed -n '1p;$p' buffers/x@i32 | xargs)" '21 42'
}

@test "a buffer keeps few sub-buffers, and they go with it" {
	only_with_cl_mem
	in_own_context
	program basic
	step=$(field alignment info)
	ctl "alloc x $((200 * step))" 'set trace on'
	# Later parts lie within some earlier ones, and around others.
	for i in {1..199..2} {198..2..2}; do echo "run basic/add global=1 x+$((i * step)) $i"; done >"$TMP/lines"
	cp "$TMP/lines" ctl
	cmp <(grep -vx 0 buffers/x@i32) <(seq 199)
	(($(calls clCreateSubBuffer) == 199 && $(calls clReleaseMemObject) >= 199 - 65))
	ctl 'free x' trim
	eventually has_released_all
}

has_released_all() {
	(($(calls clReleaseMemObject) > $(calls clCreateSubBuffer)))
}

@test "buffers that are used at an offset can be freed while launches are queued" {
	only_with_cl_mem
	program basic
	step=$(field alignment info)
	ctl 'alloc total 4'
	for i in {1..200}; do
		printf '%s\n' "alloc part $((i * step + 4))" "run basic/add global=1 part+$((i * step)) $i" \
			"copy part+$((i * step)) total 4" 'free part'
	done >"$TMP/lines"
	cp "$TMP/lines" queues/q
	holds total@i32 200
}

@test "a stored address reaches shared and host memory, by the flag of its kind" {
	only_on opencl
	[[ $MEMORY == usm ]] || skip "only with USM"
	in_own_context
	program structs
	ctl 'alloc table 8' 'set trace on'
	declare -A flags=([host]=$((0x4200)) [buffers]=$((0x4201)) [shared]=$((0x4202)))
	kinds=(buffers shared)
	# A GPU's kernels may work on a copy of host memory.
	[[ $(field kind info) != cpu ]] || kinds+=(host)
	for kind in "${kinds[@]}"; do
		ctl "alloc $kind/x 4" "run structs/keep_address global=1 table $kind/x" \
			"run structs/through_table global=1 table uses=$kind/x"
		same "$(<"$kind/x@i32")" 5
		contains "$(grep clSetKernelExecInfo log | tail -n 1)" ", ${flags[$kind]}, "
	done
}
