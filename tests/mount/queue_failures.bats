#!/usr/bin/env bats
# Queues do what the same lines do through ctl, also when one of them fails late.
# bats file_tags=once

load suite

# Has all that the lines below need ready, and stops the worker, so that queued lines stay queued.
hold() {
	program basic
	ctl 'alloc x 8' 'fill x i32:1' 'alloc spare 8' 'alloc host/h 8' 'fill host/h i32:2' \
		'run basic/add global=1 spare 0' "save x $TMP/file" "load spare $TMP/file"
	for queue in a b; do echo 'copy x spare' >queues/$queue; done
	ctl wait
	stop_worker
}

# queue_failing QUEUE LINE...: queues a save that is going to fail, and then the lines.
queue_failing() {
	mkdir "$TMP/gone"
	printf '%s\n' 'fill spare i32:0' "save spare $TMP/gone/file" "${@:2}" >"$TMP/lines"
	cp "$TMP/lines" "queues/$1"
	rm -r "$TMP/gone"
}

@test "a load gets what an earlier save in any queue writes, and two saves keep their order" {
	hold
	printf '%s\n' 'fill x i32:5' "save x $TMP/file" "save x $TMP/new" "save x $TMP/twice" >queues/a
	echo "save host/h $TMP/twice" >queues/b
	ln -s file "$TMP/link"
	printf '%s\n' 'wait a' "load y $TMP/link" "load z $TMP/new" >"$TMP/lines"
	cp "$TMP/lines" queues/b 3>&- &
	resume_worker
	wait $!
	ctl wait
	same "$(cat buffers/{y,z}@i32 | xargs)" '5 5 5 5'
	same "$(od -An -i "$TMP/twice" | xargs)" '2 2'
}

@test "a load does not wait for the save of another file" {
	hold
	printf '%s\n' 'fill x i32:5' "save x $TMP/other" >queues/a
	timeout 20 sh -c "echo load spare $TMP/file >queues/b"
	resume_worker
	ctl wait
}

@test "free, alloc and load after a failure are taken back" {
	head -c 12 /dev/zero >"$TMP/longer"
	ctl 'alloc '{replaced,loaded}' 4' 'fill replaced i32:3' 'fill loaded i32:4'
	hold
	queue_failing a 'free x' 'free host/h' 'alloc replaced 8' 'free replaced' 'alloc replaced 16' \
		'alloc made 4' "load loaded $TMP/longer" "load new $TMP/longer"
	[[ ! -e buffers/x && -e buffers/made ]]
	resume_worker
	refused ENOENT 'queues/a: line 2: save: ' cat queues/a
	same "$(echo buffers/*)" "$(echo buffers/{loaded,replaced,spare,x})"
	same "$(cat buffers/{x,replaced,loaded}@i32 host/h@i32 | xargs)" '1 1 3 4 2 2'
}

@test "what somebody else has put under such a name stays" {
	hold
	queue_failing a 'free x' 'alloc host/made 4'
	: >buffers/x
	echo mine >host/made
	resume_worker
	refused ENOENT 'save: ' cat queues/a
	same "$(stat -c %s buffers/x) $(<host/made)" '0 mine'
}

@test "a buffer whose write was dropped is held back until the failure is reported, and then is as it was" {
	hold
	queue_failing a 'fill x i32:9' 'fill host/h i32:9'
	resume_worker
	# The first read may have been waiting when the queue failed, and then is told in other words.
	refused EIO 'queue failed (line 2: save: ' cat buffers/x
	refused EIO 'x was not written, because a queue failed (line 2: save: ' cat buffers/x
	refused EIO 'h was not written' ctl 'copy host/h spare'
	refused ENOENT 'queues/a: line 2: save: ' ctl wait
	same "$(cat buffers/x@i32 host/h@i32 | xargs)" '1 1 2 2'
}

@test "a queue that waits for one that fails, or has failed, fails too" {
	for line in 'wait a' wait; do
		hold
		queue_failing a
		printf '%s\n' "$line" 'fill x i32:9' 'free host/h' >queues/b
		resume_worker
		refused ENOENT 'queues/b: line 1: wait: queues/a: line 2: save: ' cat queues/b
		same "$(cat buffers/x@i32 host/h@i32 | xargs)" '1 1 2 2'
		ctl wait
	done
	hold
	queue_failing a 'fill x i32:9'
	resume_worker
	run ! cat buffers/x
	refused ENOENT 'wait: queues/a: line 2: save: ' sh -c 'echo wait a | cat >queues/b'
	refused ENOENT 'queues/b: line 1: wait: queues/a' cat queues/b
	ctl wait
}

@test "the failure of a removed queue is logged, and the next wait reports it" {
	for moment in before after; do
		hold
		queue_failing a 'fill x i32:9'
		[[ $moment == after ]] || rm queues/a
		resume_worker
		run ! cat buffers/x
		rm -f queues/a
		eventually grep -q 'xpufs: error: queues/a: line 2: save: ' log
		refused ENOENT 'wait: queues/a: line 2: save: ' ctl wait
		ctl wait
		holds x@i32 1 1
	done
}

@test "wait also covers a queue that is removed but still open" {
	hold
	exec 7>queues/c
	rm queues/c
	mkdir "$TMP/gone"
	printf '%s\n' 'fill x i32:5' "save x $TMP/gone/file" >&7
	rm -r "$TMP/gone"
	resume_worker
	refused ENOENT 'save: ' ctl wait
	exec 7>&-
}

@test "a queue that reset has ended leaves nothing to report once it is removed" {
	hold
	echo 'run basic/add global=1 x 1' | tee queues/a >queues/b
	rm queues/a
	ctl reset
	rm queues/b
	ctl wait
}

@test "a host buffer that was to be freed after a crash is still there" {
	hold
	printf '%s\n' 'alloc host/before 4' 'run basic/wild global=1 x' 'free host/h' >"$TMP/lines"
	resume_worker
	cp "$TMP/lines" queues/a || true
	refused EIO 'the device faulted' cat queues/a
	same "$(cat host/{before,h}@i32 | xargs)" '0 2 2'
}

# Other tests' kernels could keep this one from ending within the second that it is given.
# bats test_tags=alone
@test "memory that a finishing kernel is the last to use is waited for" {
	program basic
	rounds=$(slow_rounds)
	ctl 'free scratch' trim 'set memory_limit 48M' 'alloc old 32M' 'run basic/slow global=1 old 1'
	printf '%s\n' 'fill old u8:0' 'fill old u8:1' "run basic/slow global=1 old $((rounds / 2))" 'free old' >queues/a
	ctl 'alloc new 32M'
}

@test "a reset fails a thousand blocked queues, while others go on writing to them" {
	program basic
	ctl 'alloc x 8' 'alloc host/kept 4' 'fill host/kept i32:5'
	echo 'run basic/endless global=1 x' >queues/first
	for i in {1..1000}; do echo 'copy x host/kept 4' >"queues/$i"; done
	while [[ ! -e $TMP/done ]]; do
		printf '%s\n' 'wait 999' 'alloc y 4' >queues/late || true
		echo 1 >buffers/z@i32 || true
	done 2>/dev/null 3>&- &
	ctl reset
	touch "$TMP/done"
	wait $!
	same "$(cat queues/{1..998} queues/1000 2>&1 | grep -c 'Input/output error')" 999
	ctl 'alloc x 4' 'fill x i32:1'
	echo 'run basic/add global=1 x 2' >queues/1000
	holds x@i32 3
}

@test "a context can be removed with hundreds of blocked queues that have lines to take back" {
	mkdir contexts/c
	(
		cd contexts/c
		program basic
		ctl 'alloc x 8' 'alloc old'{1..600}' 4'
		echo 'run basic/endless global=1 x' >queues/first
		for i in {1..600}; do
			printf '%s\n' 'run basic/add global=1 x 1' "free old$i" "alloc new$i 4" >"queues/$i"
		done
		rm queues/{300..600}
	)
	rmdir contexts/c
	mkdir contexts/c
	same "$(ls contexts/c/buffers)" ''
}
