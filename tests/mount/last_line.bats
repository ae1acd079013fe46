#!/usr/bin/env bats
# When text with no newline at its end is acted on.
# bats file_tags=once

load suite

has_size() {
	[[ $(stat -c %s "buffers/$1" 2>&1) == "$2" ]]
}

is_logged() {
	[[ $(<error) == *"$1"* ]]
}

@test "each of two opens of one file has its own last line" {
	: >buffers/v
	exec 7>ctl 8>ctl
	printf 'alloc x 1' >&7
	printf 'alloc y 2' >&8
	exec 7>&-
	has_size x 1
	[[ ! -e buffers/y ]]
	exec 8>&- 7>>buffers/v@i32 8>>buffers/v@i32
	printf 1 >&7
	printf 2 >&8
	exec 7>&- 8>&-
	has_size y 2
	holds v@i32 1 2
}

@test "the first of two opens reports its own failure at its close" {
	run -1 perl -e 'open my $a, ">", "ctl"; open my $b, ">", "ctl";
		syswrite $a, "bad!"; syswrite $b, "trim"; exit !close $a'
	is_logged "'bad!'"
}

@test "two opens that share a node lose no line" {
	exec 7>ctl 8>/dev/fd/7
	printf 'alloc x 1' >&7
	printf 'alloc y 2' >&8
	exec 7>&- 8>&-
	eventually has_size x 1
	eventually has_size y 2
}

@test "programs that write in turn cut no line and no number" {
	printf 'alloc x 16' | split -b 3 - "$TMP/line."
	seq 1000 | split -b 1001 - "$TMP/numbers."
	for shell in bash dash; do
		for file in ctl queues/q graphs/g; do
			$shell -c 'for part in "$0"/line.*; do cat "$part"; done >"$1"' "$TMP" $file
			[[ $file != graphs/g ]] || ctl 'replay g'
			ctl wait
			has_size x 16
			rm buffers/x
		done
		$shell -c 'for part in "$0"/numbers.*; do (cat "$part" | cat; :); done >buffers/n@i32' "$TMP"
		cmp buffers/n@i32 <(seq 1000)
	done
}

@test "a last line runs although its writer ended before the file was closed" {
	exec 7>ctl
	env printf 'alloc x 4' >&7
	[[ ! -e buffers/x ]]
	exec 7>&-
	has_size x 4
}

@test "a last line runs when execve closes the file" {
	timeout -s KILL 60 perl -e 'open my $f, ">", "ctl"; syswrite $f, "alloc x 4"; exec "true"'
	eventually has_size x 4
}

@test "a killed writer's unfinished line is dropped, logged, and joined to nothing" {
	exec 7>ctl
	run -137 bash -c 'printf "alloc x 1" >&7; kill -KILL $$'
	is_logged 'dropped, because its writer was killed'
	run ! bash -c 'echo 6 >&7'
	exec 7>&-
	[[ ! -e buffers/x ]]
}

@test "a line is dropped if its shell is killed between two writers" {
	run ! ctl earlier-mistake
	run -137 bash -c 'exec 7>ctl; env printf "alloc x 1" >&7; kill -KILL $$'
	eventually is_logged 'dropped, because its writer was killed'
	[[ ! -e buffers/x ]]
}

@test "a background job cannot silently add to a number that was taken as whole" {
	echo 7 >buffers/x@i32
	mkfifo "$TMP/go"
	bash -c 'exec 7>buffers/x@i32; { read -r <"$0/go"; echo 2 >&7; } & printf 1 >&7' "$TMP" 3>&-
	holds x@i32 1
	echo >"$TMP/go"
	eventually is_logged 'was taken as complete'
	eventually holds x@i32 7
}
