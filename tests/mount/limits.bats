#!/usr/bin/env bats
# The stated limits, and text that must stay text.
# bats file_tags=once

load suite

@test "a directory takes a million names, and then refuses at once" {
	mkdir contexts/full
	cd contexts/full
	mkdir buffers/below
	seq -f 'alloc below/%.0f 0' 999999 >ctl
	refused E2BIG 'at most 1000000 names' ctl 'alloc more 0'
	refused E2BIG 'at most 1000000 names' touch buffers/more
	ctl 'alloc below/1 4' 'free below/2' 'alloc more 4' 'alloc host/other 4'
	cd ../..
	ctl 'alloc more 4'
	rmdir contexts/full
}

@test "directories go 100 deep, by mkdir or by mv" {
	deep=buffers$(printf '/d%.0s' {1..99})
	mkdir -p "$deep" buffers/two/levels
	echo 1 >"$deep/x@i32"
	refused E2BIG 'at most 100 deep' mkdir -p "$deep/d/d"
	refused E2BIG 'at most 100 deep' mv buffers/two "$deep"
	mv buffers/two "${deep%/d}"
}

@test "a name has 255 bytes" {
	name=$(printf 'n%.0s' {1..255})
	ctl "alloc $name 4"
	refused E2BIG 'at most 255 bytes' ctl "alloc ${name}n 4"
	for directory in contexts programs buffers; do
		run ! mkdir "$directory/${name}n"
		contains "$output" 'File name too long'
	done
}

@test "a mount takes 1024 contexts" {
	mkdir contexts/{1..1024}
	refused E2BIG 'at most 1024 contexts' mkdir contexts/more
	rmdir contexts/1
	mkdir contexts/more
	rmdir contexts/*
}

@test "host buffers leave the server descriptors to work with" {
	mkdir contexts/greedy
	seq -f 'alloc host/%.0f 1' 30001 >"$TMP/lines"
	cd contexts/greedy
	refused ENOSPC 'buffers in host memory' cp "$TMP/lines" ctl
	cd ../..
	program basic
	ctl 'alloc x 4' 'run basic/add global=1 x 1'
	holds x@i32 1
	rmdir contexts/greedy
	ctl 'alloc host/x 4'
}

# bats test_tags=each-device
@test "a full queue holds its writer back, who can still be interrupted" {
	program basic
	ctl 'set profile on' 'alloc x 4'
	start_endless queues/q
	yes 'run basic/add global=1 x 1' | head -n 5000 >"$TMP/lines"
	run -124 timeout 2 cp "$TMP/lines" queues/q
	yes "load stuck $TMP/lines" | head -n 300 >"$TMP/loads"
	run -124 timeout 2 cp "$TMP/loads" queues/loads
	ctl reset
}

@test "writers that pile up behind an endless kernel are refused, but reset is not" {
	program basic
	start_endless queues/q
	run perl -e 'for (1 .. 2049) {
			next if fork;
			open my $ctl, ">", "ctl";
			syswrite $ctl, "fill stuck i32:0\n";
			if ($!{E2BIG}) { open $ctl, ">", "ctl"; print "refused\n"; syswrite $ctl, "reset\n" }
			exit;
		}
		1 while wait > 0'
	same "$output" refused
	contains "$(<log)" '2048 writes are waiting already'
}

@test "the log keeps its last 10,000 lines" {
	seq -f 'set omp.teams %.0f' 10050 >ctl
	same "$(wc -l <log)" 10000
	contains "$(head -n 1 log)" 'set omp.teams 51'
}

# bats test_tags=each-device
@test "a kernel's output stays text, and only its end is kept" {
	program noise
	launch noise/garbage global=1
	same "$(<output)" $'"\\x1b[2J\\x07\\xff\té'
	line=$(launch noise/lines global=1 && tail -n 1 output)
	for _ in {1..50}; do launch noise/lines global=2000; done
	launch noise/garbage global=1
	same "$(head -n 1 output)" '[earlier output was dropped]'
	(($(wc -c <output) <= 16777216 + 100))
	same "$(tail -n 2 output | head -n 1)" "$line"
	: >output
}

# bats test_tags=each-device
@test "odd names stay on their lines, as text, in every generated file" {
	needs_faults
	odd=$'a"b\'\n\033[2J\xff'
	mkdir "contexts/$odd"
	cd "contexts/$odd"
	ctl 'set profile on'
	program "$odd" "$KERNELS/basic.cl"
	echo 0 0 >"buffers/$odd@i32"
	ctl 'alloc x 8'
	run ! launch "$odd/wild" global=1 x
	ctl 'alloc x 8'
	launch "$odd/add" global=1 x 1
	run ! launch "$odd/wild" global=1 x
	for file in status error log memory profile; do
		contains "$(<$file)" "a\"b'\\x0a\\x1b[2J\\xff"
	done
	printf '#error \033[2J\n' >"programs/$odd/image" || true
	contains "$(<"programs/$odd/log")" '[2J'
	cat status error log memory profile trace.json "programs/$odd/log" >"$TMP/all"
	iconv -f utf-8 -t utf-8 "$TMP/all" >/dev/null
	run -1 grep -P '[\x00-\x08\x0b-\x1f]' "$TMP/all"
}
