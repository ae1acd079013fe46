#!/usr/bin/env bats
# queues/ and wait.

load suite

# is_readable QUEUE SECONDS
is_readable() {
	perl -e 'open my $queue, "<", $ARGV[0] or die; vec(my $set = "", fileno $queue, 1) = 1;
		exit(select($set, undef, undef, $ARGV[1]) != 1)' "$@"
}

@test "a write returns at once, and cat, sync, wait and poll wait" {
	program basic
	rounds=$(slow_rounds)
	ctl 'alloc x 8'
	echo 'run basic/slow global=1 x 1' >queues/q
	ctl wait
	for waiter in 'cat queues/q' 'sync queues/q' 'echo wait q >ctl' 'echo wait >ctl' \
		'is_readable queues/q 60' 'rm queues/q; echo wait >ctl'; do
		stop_worker
		echo "run basic/slow global=1 x $rounds" >queues/q
		is_busy
		run -1 is_readable queues/q 0
		resume_worker
		eval "$waiter"
		same "$(<status)" idle
	done
	same "$(head -n 1 buffers/x@i32)" 7
}

@test "a command that may write a buffer keeps its place among all queues that use it" {
	program basic
	for way in ctl queues; do
		ctl 'alloc b'{0..3}' 64K'
		RANDOM=7
		for salt in {1..300}; do
			target=ctl
			queue=$((RANDOM % 5))
			[[ $way == ctl ]] || target=queues/$queue
			echo "run basic/mix global=16K b$((RANDOM % 4)) b$((RANDOM % 4)) $salt" >$target
		done
		cat buffers/b{0..3} >"$TMP/$way"
	done
	cmp "$TMP/ctl" "$TMP/queues"
}

@test "queues run side by side, and one that waits for another holds up no third" {
	[[ $MEMORY != cl_mem ]] || skip "cl_mem has one lane"
	[[ $(field platform info) != 'NVIDIA CUDA' && $(field compute_units info) -gt 1 &&
		$(field compute_engines info) != 1 ]] ||
		skip "the driver may run one kernel at a time"
	program basic
	ctl 'alloc x 4' 'alloc y 8' 'run basic/add global=1 x 1'
	start_endless queues/first
	echo 'copy stuck y' >queues/second
	printf 'wait first\nfill y i32:1\n' >queues/third
	echo 'run basic/add global=1 x 1' >queues/fourth
	same "$(timeout 20 cat queues/fourth buffers/x@i32)" 2
	run -1 is_readable queues/second 0
	run -1 is_readable queues/third 0
}

@test "alloc and free in a queue wait for nothing" {
	program basic
	ctl 'alloc total 4'
	for _ in {1..200}; do
		printf '%s\n' 'alloc part 4' 'run basic/add global=1 part 1' 'run basic/mix global=1 part total 0' 'free part'
	done >"$TMP/lines"
	cp "$TMP/lines" ctl
	expected=$(<buffers/total@u32)
	ctl 'alloc total 4'
	cp "$TMP/lines" queues/q
	holds total@u32 "$expected"
}

# bats test_tags=once
@test "a bad line fails its write, and the lines before it stay queued" {
	program basic
	ctl 'alloc x 4'
	refused ENOENT 'line 2' bash -c 'printf "run basic/add global=1 x 1\nfree y\nfill x i32:9\n" >queues/q'
	cat queues/q
	holds x@i32 1
	refused ENOENT "there is no queue 'other'" ctl 'wait other'
}

@test "a fault is reported once, and the queue works again" {
	needs_faults
	program basic
	ctl 'alloc x 8'
	echo 'run basic/wild global=1 x' >queues/q
	refused EIO 'queues/q: line 1: the device faulted while basic/wild' ctl wait
	cat queues/q
	printf 'alloc x 4\nrun basic/add global=1 x 2\n' >queues/q
	holds x@i32 2
}

@test "after a failure the rest is dropped, and only a buffer that was half loaded is lost" {
	program basic
	# A stopped worker gets nothing ready, so that comes first.
	ctl 'alloc '{slow,before,loaded,after,input,derived,host/after}' 8' 'fill host/after i32:0'
	echo 12345678 >"$TMP/vanishing"
	printf '%s\n' 'run basic/slow global=1 slow 1' "load loaded $TMP/vanishing" >queues/q
	echo 'copy after derived' >queues/other
	ctl wait
	exec 7>queues/q
	stop_worker
	printf '%s\n' 'run basic/slow global=1 slow 1' 'fill before i32:1' "load loaded $TMP/vanishing" \
		'copy input after' 'fill host/after i32:1' >&7
	echo 'copy after derived' >queues/other
	: >"$TMP/vanishing"
	resume_worker
	refused EIO 'line 3: load: ' cat queues/q
	refused EIO 'another queue failed' cat queues/other
	refused EIO 'cut short' bash -c 'echo fill before i32:2 >&7'
	exec 7>&-
	refused EIO 'were lost when a command' cat buffers/loaded
	echo 5 >buffers/loaded@i32
	same "$(cat buffers/{before,loaded,after,derived}@i32 host/after@i32 | xargs)" '1 1 5 0 0 0 0 0 0'
}

@test "set sync on makes every command wait" {
	needs_faults
	program basic
	rounds=$(slow_rounds)
	ctl 'set sync on' 'alloc x 8'
	echo "run basic/slow global=1 x $rounds" >queues/q
	same "$(<status)" idle
	refused EIO 'line 2: the device faulted while basic/wild was running' \
		ctl 'run basic/add global=1 x 1' 'run basic/wild global=1 x' 'run basic/add global=1 x 1'
}
