#!/usr/bin/env bats
# graphs/ and replay.

load suite

graph() {
	printf '%s\n' "${@:2}" >"graphs/$1"
}

has_begun() {
	is_busy || [[ -e buffers/begun ]]
}

@test "a replay gives what its lines give" {
	program basic
	lines=('run basic/mix global=64 a b 1' 'copy b c' 'fill a+128 u32:1,2,3,4 64' 'run basic/mix global=64 c a 2')
	graph g "${lines[@]}"
	ctl 'alloc '{a,b,c}' 256' "${lines[@]}" "${lines[@]}" "${lines[@]}" "${lines[@]}" "${lines[@]}"
	cat buffers/{a,b,c} >"$TMP/expected"
	ctl 'alloc '{a,b,c}' 256' 'replay g' 'replay g 0' 'replay g 3'
	echo 'replay g' >queues/q
	cat buffers/{a,b,c} | cmp - "$TMP/expected"
}

@test "> replaces a graph, >> extends it, and it reads as its lines" {
	program basic
	ctl 'alloc x 4'
	graph g 'run basic/add global=1 x 1000'
	ctl 'replay g 2'
	graph g '# ones' 'run basic/add global=1 x 1'
	ctl 'replay g 3'
	printf 'run basic/add global=1 x 10' >>graphs/g
	ctl 'replay g 5000'
	holds x@i32 57003
	same "$(<graphs/g)" $'# ones\nrun basic/add global=1 x 1\nrun basic/add global=1 x 10'
	sed -i s/10/20/ graphs/g
	ctl 'replay g'
	holds x@i32 57024
}

@test "it runs on the buffers and programs that have those names now" {
	mkdir buffers/job
	program p <(echo 'KERNEL void step(GLOBAL int *x) { *x += 1; }')
	graph g 'run p/step global=1 job/x'
	ctl 'alloc job/x 4' 'replay g 3'
	mv buffers/job buffers/old
	refused ENOENT "graphs/g, line 1: run: p/step: " ctl 'replay g'
	mkdir buffers/job
	echo 10 >buffers/job/x@i32
	ctl 'replay g 3'
	truncate -s 5M buffers/job/x
	ctl 'replay g 3'
	sed -i 's/+= 1/+= 100/' programs/p/image
	ctl 'replay g 3'
	same "$(<buffers/old/x@i32) $(head -n 1 buffers/job/x@i32)" '3 316'
	ctl 'alloc job/x 4' 'replay g 3'
	: >buffers/job/x
	truncate -s 4 buffers/job/x
	ctl 'replay g 2'
	holds job/x@i32 200
	ctl reset
	refused EIO lost ctl 'replay g'
	ctl 'alloc job/x 4' 'replay g 3'
	holds job/x@i32 300
}

@test "a graph may hold any command, and host buffers" {
	program basic
	graph inner 'run basic/add global=1 host/x 1'
	graph outer 'alloc t 4' 'replay inner 3' 'copy host/x t' "save t $TMP/out" 'free t'
	ctl 'alloc host/x 4' 'replay outer 4'
	same "$(od -An -td4 "$TMP/out" | xargs)" 12
	graph inner 'replay outer'
	refused E2BIG 'at most 8 deep' ctl 'replay outer'
}

@test "a replay keeps its place, and updates the time of what it writes" {
	program basic
	graph g 'run basic/mix global=1 in out 0'
	ctl 'alloc '{in,out}' 4' 'replay g 3'
	touch -d @1000 buffers/{in,out}
	echo 'replay g' >queues/q
	[[ buffers/out -nt buffers/in ]]
	echo 'fill in u32:1' >queues/other
	echo 'replay g 2' >queues/q
	holds out@u32 32
}

# bats test_tags=once
@test "a bad line fails its write, and the graph is as it was" {
	graph g trim
	refused EINVAL "line 2: 'launch' is not a command" graph g 'free x' 'launch k'
	refused EINVAL 'expected free BUFFER' graph new free
	same "$(ls graphs) $(<graphs/g)" 'g trim'
	refused ENOENT "there is no graph 'new'" ctl 'replay new'
}

# bats test_tags=each-device
@test "reset ends a replay that would go on for days" {
	program basic
	ctl 'alloc x 4'
	graph recorded 'run basic/add global=1 x 1'
	graph interpreted 'alloc begun 4' 'alloc y 4' 'free y'
	for name in recorded interpreted; do
		ctl 'alloc x 4' 'run basic/add global=1 x 1' 'replay recorded 2'
		sh -c "exec echo replay $name 1000G >ctl" 2>/dev/null 3>&- &
		eventually has_begun
		timeout 20 sh -c 'echo reset >ctl'
		wait $! && false
		contains "$(<error)" 'the device was reset while'
	done
}

@test "a crash in a graph is a fault, and the graph is still there" {
	needs_faults
	program basic
	graph g 'run basic/add global=1 x 1' 'run basic/wild global=1 x'
	ctl 'alloc x 8'
	refused EIO 'the device faulted' ctl 'replay g 3'
	contains "$(<graphs/g)" basic/wild
}

# bats test_tags=each-device
@test "several queues may replay one graph at once" {
	program basic
	graph g 'run basic/say global=1 5'
	ctl 'replay g 2'
	: >output
	for queue in {1..4}; do echo 'replay g 100' >"queues/$queue"; done
	ctl wait
	same "$(uniq -c output | xargs)" '400 item 0 says 5'
}

@test "a finished command is seen, though an endless replay follows it" {
	program basic
	rounds=$(slow_rounds)
	graph g 'run basic/endless global=1 stuck'
	ctl 'alloc '{stuck,host/x}' 8' 'fill stuck i32:1' 'replay g 3' 'fill stuck i32:0' 'run basic/slow global=1 host/x 1'
	echo "run basic/slow global=1 host/x $rounds" >queues/q
	echo 'replay g 3' >queues/q
	same "$(timeout 20 head -n 1 host/x@u32)" 2
}
