#!/usr/bin/env bats
# Private contexts.
# bats file_tags=once

load suite

# enter NAME: makes a context with a built program, a buffer and a host buffer, and goes there.
enter() {
	mkdir "$MOUNT/$DEVICE/contexts/$1"
	cd "$MOUNT/$DEVICE/contexts/$1" || return
	program basic
	echo 1 >buffers/x@i32
	echo 2 >host/x@i32
	launch basic/add global=1 x 4
	WORKER=$(latest_worker)
}

holds_descriptors() {
	(($(find "/proc/$SERVER/fd" -mindepth 1 | wc -l) == $1))
}

has_no_worker() {
	! pgrep -P "$SERVER"
}

@test "a context has the same layout, and its own names, settings and worker" {
	echo 9 >buffers/x@i32
	ctl 'set omp.teams 7'
	enter a
	same "$(ls)" "$(ls ../..)"
	same "$(<settings)" "$(<../../settings)"
	ctl 'set omp.teams 8'
	holds x@i32 5
	contains "$(<log)" 'built basic'
	cd ../..
	holds x@i32 9
	grep -x 'omp.teams 7' settings
	same "$(ls programs)" ""
	[[ $(latest_worker) != "$WORKER" ]]
}

# bats test_tags=each-device
@test "contexts share the build cache, and an unused one has no worker" {
	program basic
	mkdir contexts/a
	ls -lR contexts >/dev/null
	cd contexts/a
	same "$(<log)" ""
	program basic
	contains "$(<log)" 'built basic from the cache'
}

# bats test_tags=each-memory
@test "a fault or a reset costs no other context anything" {
	needs_faults
	echo 9 >buffers/x@i32
	enter safe
	enter wild
	refused EIO basic/wild launch basic/wild global=1 x
	refused EIO lost cat buffers/x
	same "$(<host/x@i32)" 2
	cd ../..
	holds x@i32 9
	same "$(<status) $(<contexts/safe/status)" 'idle idle'
	ctl reset
	cd contexts/safe
	launch basic/add global=1 x 1
	holds x@i32 6
}

# bats test_tags=each-device
@test "rmdir, rm -r and the owner's end give everything back, and end a kernel" {
	SERVER=$(server_of "$MOUNT")
	ctl reset trim
	before=$(find "/proc/$SERVER/fd" -mindepth 1 | wc -l)
	for ending in rmdir 'rm -r' owner; do
		sleep 300 3>&- &
		owner=$!
		enter a
		ctl "owner $owner"
		mkdir contexts/inner
		echo 1 >contexts/inner/buffers/x@i32
		echo 'fill x i32:1' >graphs/g
		start_endless queues/q
		cd ../..
		[[ $ending == owner ]] || $ending contexts/a
		kill $owner
		eventually test ! -e contexts/a
		eventually has_ended "$WORKER"
		eventually holds_descriptors "$before"
		eventually has_no_worker
	done
}

# bats test_tags=each-device
@test "removing a context fails its writers and its open files, and the name is free again" {
	enter a
	exec 7<>ctl 8<buffers/x 9<host/x
	ctl 'alloc stuck 8'
	sh -c 'exec echo global=1 stuck >programs/basic/kernels/endless' 2>"$TMP/said" 3>&- &
	eventually is_busy
	rmdir ../a
	wait $! && false
	contains "$(<"$TMP/said")" 'Input/output error'
	echo 'alloc host/y 4' >&7 && false
	same "$(cat <&7)" 'the context was removed'
	run ! cat <&8
	same "$(od -An -tu4 <&9 | xargs)" 2
	exec 7>&- 8<&- 9<&-
	run ! cat status
	run ! sh -c 'echo 1 >buffers/y'
	run ! mkdir contexts/b
	enter a
	holds x@i32 5
}

@test "a later owner takes the place of the first, and none takes it away" {
	sleep 300 3>&- &
	mkdir contexts/a contexts/b contexts/c
	printf 'owner %s\n' $! $$ >contexts/a/ctl
	printf 'owner %s\n' $! none >contexts/b/ctl
	echo "owner $!" >contexts/c/ctl
	refused EINVAL 'mkdir contexts/NAME' ctl "owner $!"
	kill $!
	wait $! || true
	eventually test ! -e contexts/c
	same "$(echo contexts/*)" 'contexts/a contexts/b'
	cd contexts/a
	refused EINVAL 'No such process' ctl "owner $!"
	refused EINVAL 'the number of a process' ctl 'owner -1'
}

@test "a context can be renamed, but replaces no other" {
	enter a
	cd ../..
	mkdir contexts/c
	mv contexts/a contexts/b
	run ! mv -T contexts/c contexts/b
	run ! touch contexts/file
	same "$(<contexts/b/buffers/x@i32)" 5
}

# bats test_tags=each-memory
@test "cp and mv carry buffers between contexts" {
	random "$TMP/data" 5000001
	mkdir contexts/a contexts/b
	cp "$TMP/data" buffers/x
	cp buffers/x contexts/a/buffers/x
	mv contexts/a/buffers/x contexts/b/host/x
	rmdir contexts/a
	cmp contexts/b/host/x "$TMP/data"
}

# bats test_tags=each-memory
@test "a copy from a context that faults costs the target nothing" {
	echo 7 8 9 >buffers/x@i32
	enter a
	start_endless queues/q
	cd ../..
	copy_into contexts/a/buffers/stuck buffers/x 0 2>"$TMP/said" 3>&- &
	sleep 0.3 # for the copy to start waiting, though the test holds either way
	holds x@i32 7 8 9
	echo reset >contexts/a/ctl
	wait $! && false
	contains "$(<"$TMP/said")" 'Input/output error'
	holds x@i32 7 8 9
}

# bats test_tags=each-memory
@test "memory_limit and host_limit cap one context alone" {
	mkdir contexts/a
	cd contexts/a
	ctl 'set memory_limit 8M' 'set host_limit 8M' 'alloc x 6M' 'alloc host/x 6M'
	refused ENOSPC 'memory_limit is 8388608' ctl 'alloc y 6M'
	refused ENOSPC 'host_limit is 8388608' ctl 'alloc host/y 6M'
	refused ENOSPC 'host_limit is 8388608' truncate -s 9M host/x
	same "$(df --output=size -BM . | tail -n 1 | xargs)" 8M
	ctl 'free x' 'free host/x' 'alloc y 8M' 'alloc host/y 8M'
	cd ../..
	ctl 'alloc x 16M' 'alloc host/x 16M'
}

# bats test_tags=each-device
@test "during an endless kernel, another context launches" {
	enter other
	enter stuck
	start_endless queues/q
	cd ../other
	timeout 20 sh -c 'echo global=1 x 1 >programs/basic/kernels/add'
	holds x@i32 6
	same "$(<../stuck/status)" 'busy running basic/endless'
}
