#!/usr/bin/env bats
# Kernels that crash, and kernels that do not end.
# bats file_tags=each-device

load suite

start_writer() {
	program basic
	ctl 'alloc x 8'
	sh -c 'exec echo global=1 x >programs/basic/kernels/endless' 2>"$TMP/said" 3>&- &
	WRITER=$!
	eventually is_busy
}

works_again() {
	ctl 'alloc fresh 4' 'run basic/add global=1 fresh 6'
	holds fresh@i32 6
	same "$(<status)" idle
}

# bats test_tags=each-memory
@test "a kernel that crashes is named, and the mount goes on" {
	needs_faults
	program basic
	ctl 'alloc x 8'
	refused EIO 'line 1: the device faulted while basic/wild was running' launch basic/wild global=1 x
	contains "$(<status)" 'faulted (the device faulted while basic/wild'
	same "$(<programs/basic/status)" built
	works_again
}

# bats test_tags=each-memory
@test "a lost buffer fails with EIO and has no time, until it is replaced" {
	program basic
	for name in x y z; do echo 1 2 >buffers/$name@i32; done
	exec 7<buffers/x
	ctl reset
	refused EIO 'the contents of x were lost when the device was reset' cat buffers/x
	refused EIO lost cat buffers/x@i32
	refused EIO lost bash -c 'cat <&7'
	refused EIO lost bash -c 'echo 3 >>buffers/x@i32'
	refused EIO lost launch basic/add global=1 x 1
	refused EIO lost ctl 'fill x i32:0 4'
	refused EINVAL 'not a number' bash -c 'echo word >buffers/x@i32'
	refused EIO lost cat buffers/x
	exec 7<&-
	same "$(stat -c %Y buffers/x)" 0
	echo 3 >buffers/x@i32
	echo text >buffers/y
	ctl 'alloc z 4'
	same "$(cat buffers/x@i32 buffers/y buffers/z@i32 | xargs)" "3 text 0"
	(($(stat -c %Y buffers/x) > 0))
}

# bats test_tags=each-memory
@test "a worker that is killed is a fault like any other" {
	program basic
	echo 1 >buffers/x@i32
	holds x@i32 1
	kill -KILL "$(latest_worker)"
	eventually grep -q '^faulted.*Killed' status
	refused EIO lost cat buffers/x
	works_again
}

@test "during an endless kernel, ls, rm and reset answer" {
	echo 1 >buffers/other
	start_writer
	same "$(<status)" 'busy running basic/endless'
	timeout 20 ls -lR . >/dev/null
	timeout 20 cat programs/basic/kernels/endless memory >/dev/null
	timeout 20 sh -c ': >programs/basic/kernels/endless'
	timeout 20 rm buffers/x buffers/other programs/basic/kernels/endless
	timeout 20 sh -c 'echo reset >ctl'
	wait $WRITER && false
	contains "$(<"$TMP/said")" 'Input/output error'
	contains "$(<error)" 'the device was reset while basic/endless was running'
	works_again
}

# bats test_tags=each-memory
@test "Ctrl-C frees a writer, and a reader, from an endless kernel" {
	start_writer
	run -124 timeout -s INT 0.2 cat buffers/x
	run -124 timeout -s INT 0.2 sh -c 'exec echo global=1 x 1 >programs/basic/kernels/add'
	run -124 timeout -s INT 0.2 dd if=/dev/zero of=buffers/x bs=4 count=1 conv=notrunc
	kill -KILL $WRITER
	eventually has_ended $WRITER
	is_busy
	ctl reset
	works_again
}

@test "reset works on the very file whose write was interrupted" {
	program basic
	ctl 'alloc x 8'
	exec 7>ctl
	sh -c 'exec echo run basic/endless global=1 x >&7' 3>&- &
	eventually is_busy
	kill $!
	eventually has_ended $!
	timeout 20 sh -c 'echo reset >&7 && echo alloc y 4 >&7'
	exec 7>&-
	works_again
}

# answers STATUS COMMAND: the shell command ends with that status. Its time is shown, and not judged:
# what waited for an endless kernel would never end.
answers() {
	local start=${EPOCHREALTIME/./}

	run "-$1" timeout -s KILL 60 bash -c "$2"
	echo "# $(((${EPOCHREALTIME/./} - start) / 1000)) ms: $2" >&3
}

@test "during an endless kernel, everything else answers" {
	mkdir contexts/other
	(cd contexts/other && program basic && ctl 'alloc x 4' 'run basic/add global=1 x 1')
	start_writer
	answers 0 'ls -lR'
	answers 0 'cat status'
	answers 124 'timeout -s INT 0.1 cat buffers/x'
	answers 0 'echo run basic/add global=1 x 1 >contexts/other/ctl'
	same "$(<status)" 'busy running basic/endless'
	answers 0 'echo reset >ctl'
	same "$(<contexts/other/buffers/x@i32)" 2
}

# bats test_tags=each-memory
@test "a timeout ends an endless kernel, and names it" {
	program basic
	# A driver may compile a kernel at its first launch, which is not to count.
	ctl 'alloc x 8' 'alloc y 4' 'run basic/add global=1 y 1' 'set timeout 1'
	refused EIO 'line 2: the timeout of 1 s ran out while basic/endless was running' \
		ctl 'run basic/add global=1 y 1' 'run basic/endless global=1 x'
	same "$(<status)" 'faulted (the timeout of 1 s ran out while basic/endless was running)'
	works_again
}

# bats test_tags=each-memory
@test "a finished command is seen, though the lane then waits behind an endless kernel" {
	program basic
	rounds=$(slow_rounds)
	# With a timeout each line is a batch. The rest reach the lane while it waits for the first.
	ctl 'set timeout 100' 'alloc stuck 8' 'alloc host/x 8' 'alloc host/y 4' 'fill host/y i32:1' \
		'run basic/slow global=1 host/x 1' 'run basic/slow global=1 stuck 1' 'fill stuck i32:0'
	printf '%s\n' "run basic/slow global=1 "{scratch,host/x}" $rounds" \
		'run basic/endless global=1 stuck' 'fill host/y i32:2' >"$TMP/lines"
	cp "$TMP/lines" queues/q
	same "$(timeout 20 head -n 1 host/x@u32)" 2
}

@test "a timeout is for one kernel, not for all that are written or replayed at once" {
	program basic
	echo "run basic/slow global=1 scratch $(($(slow_rounds) / 40))" >graphs/g
	ctl 'replay g 2' 'set timeout 1'
	# Each kernel takes a sliver of the timeout, and the count grows until all outlast it.
	for ((count = 300; ; count *= 2)); do
		ctl 'alloc scratch 8'
		start=${EPOCHREALTIME/./}
		ctl "replay g $count"
		taken=$((${EPOCHREALTIME/./} - start))
		same "$(head -n 1 buffers/scratch@u32)" $count
		((taken < 1200000)) || break
	done
}

@test "a worker that hangs shows in status, and reset or the timeout ends it" {
	program basic
	for ending in reset 'set timeout 1'; do
		echo 1 >buffers/x@i32
		holds x@i32 1
		stop_worker
		cat buffers/x 2>"$TMP/said" 3>&- &
		eventually grep -q '^busy waiting for the worker' status
		ctl "$ending"
		wait $! && false
		contains "$(<"$TMP/said")" 'Input/output error'
	done
	same "$(<status)" 'faulted (the worker hung for 10 s)'
	works_again
}
