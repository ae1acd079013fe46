#!/usr/bin/env bats
# Graphs that change, and settings that change under them.
# bats file_tags=once

load suite

@test "a replay follows the settings as its lines do" {
	program basic
	echo 'run basic/shape loop=0:99999 out' >graphs/g
	ctl 'alloc out 24' 'replay g 3' 'set omp.thread_limit 8' 'replay g'
	same "$(sed -n 4p buffers/out@i32)" 8
	ctl 'replay g 3' 'set omp.thread_limit 4' 'replay g'
	same "$(sed -n 4p buffers/out@i32)" 4
}

@test "a bad line takes back its own writer's lines, and nobody else's" {
	echo '# first' >graphs/g
	exec 7>>graphs/g
	echo '# mine' >&7
	echo '# theirs' >>graphs/g
	run ! sh -c 'echo bogus >&7'
	same "$(xargs <graphs/g)" '# first # theirs'

	exec 7>graphs/g
	echo '# mine' >&7
	echo '# later' >>graphs/g
	run ! sh -c 'echo bogus >&7'
	same "$(xargs <graphs/g)" '# first # theirs # later'

	exec 7>graphs/g 8>graphs/new
	echo '# replaced' >graphs/g
	echo '# added' >>graphs/new
	run ! sh -c 'echo bogus >&7'
	run ! sh -c 'echo bogus >&8'
	exec 7>&- 8>&-
	same "$(cat graphs/{g,new} | xargs)" '# replaced # added'
}

@test "lines may end in CR or CR LF, wherever the writes are cut" {
	for end in '\r' '\r\n'; do
		# shellcheck disable=SC2059
		printf "# setup${end}alloc x 8${end}${end}fill x i32:7${end}" >"$TMP/lines"
		for size in 1 1K; do
			dd if="$TMP/lines" of=graphs/g bs=$size status=none
			same "$(<graphs/g)" $'# setup\nalloc x 8\n\nfill x i32:7'
			ctl 'replay g'
			holds x@i32 7 7
			rm buffers/x
			dd if="$TMP/lines" of=ctl bs=$size status=none
			holds x@i32 7 7
		done
	done
}

@test "an error names its line in a graph that many writers have made" {
	seq 20000 | sed 's/^/# /' >graphs/g
	echo trim >>graphs/g
	printf '\nfree missing\n' >>graphs/g
	refused ENOENT 'graphs/g, line 20003: free: ' ctl 'replay g'
}

@test "deeply nested graphs leave the mount usable, and reset ends them" {
	printf 'alloc host/started 0\nalloc t 0\nfree t\n' >graphs/g0
	for level in {1..7}; do yes "replay g$((level - 1))" | head -n 100 >"graphs/g$level"; done
	sh -c 'exec echo replay g7 >ctl' 2>/dev/null 3>&- &
	eventually test -e host/started
	timeout 20 sh -c 'echo reset >ctl'
	ends_with 1 $!
	contains "$(<error)" 'the device was reset while graphs/'
}
