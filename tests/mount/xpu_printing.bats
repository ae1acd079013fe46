#!/usr/bin/env bats
# What a kernel prints: output.live, and how xpu run passes it on.

# bats file_tags=each-device

load xpu

PADDING=.......................................................

# Makes count.cl, where each work-item prints 64 bytes that start with its number.
counter() {
	portable >count.cl <<<"KERNEL void count(int unused) { printf(\"%07d $PADDING\\n\", (int)ITEM); }"
}

# A driver keeps a launch's text in a buffer of its own, and drops what does not fit.
needs_large_buffer() {
	local size

	size=$(field printf_buffer "$MOUNT/$DEVICE/info")
	((${size:-0} == 16 << 20)) || skip "it needs a driver that keeps 16 MiB of a launch's text"
}

# is_blocked_in_write CONTEXT: its worker waits for room in a pipe.
is_blocked_in_write() {
	grep -qs pipe_write /proc/"$(cd "$1" && latest_worker)"/task/*/wchan
}

@test "every line arrives, and in order" {
	needs_large_buffer
	portable >k.cl <<<"KERNEL void k(int n) { for (int i = 0; i < n; i++) printf(\"%07d $PADDING\\n\", i); }"
	xpu run k.cl global=1 200000 2>said | cmp - <(seq -f "%07g $PADDING" 0 199999)
	same "$(cat said "$MOUNT/$DEVICE"/contexts/*/output)" ''
}

@test "all that the driver gives out arrives, past what output keeps, and xpu says if it may not be all" {
	needs_large_buffer
	counter
	xpu run count.cl global=1000000 0 2>said >printed
	(($(wc -c <printed) >= 16 << 20))
	same "$(grep -cvx "[0-9]* $PADDING" printed)" 0
	contains "$(<said)" 'the driver may have dropped some'
}

@test "output.live gets all of 38 MB, and output keeps only the end" {
	needs_large_buffer
	counter
	mkdir "$MOUNT/$DEVICE/contexts/a"
	cd "$MOUNT/$DEVICE/contexts/a"
	program count "$TMP/work/count.cl"
	python3 -c 'import os, select, sys
live, left = os.open("output.live", os.O_RDONLY), 3 * 200000 * 64
with open("queues/q", "w") as queue:
    queue.write("run count/count global=200000 0\n" * 3)
while left and select.select([live], [], [], 120)[0]:
    left -= sys.stdout.buffer.write(os.read(live, 100000))' >"$TMP/printed"
	sort "$TMP/printed" | cmp - <(seq -f "%07g $PADDING" 0 199999 | sed 'p;p')
	same "$(head -n 1 output)" '[earlier output was dropped]'
	cmp <(tail -c 8000000 output) <(tail -c 8000000 "$TMP/printed")
}

@test "bytes arrive unchanged" {
	portable >k.cl <<<'KERNEL void k(int c) { printf("a%c[1m\r\n", c); }'
	xpu run k.cl global=1 27 | cmp - <(printf 'a\033[1m\r\n')
}

@test "a stopped reader makes only its own kernel wait, and loses nothing" {
	needs_large_buffer
	counter
	mkfifo pipe
	xpu run count.cl global=200000 0 >pipe 3>&- &
	exec {reader}<pipe
	context=$MOUNT/$DEVICE/contexts/xpu-0
	read -r -u "$reader" first
	eventually is_blocked_in_write "$context"
	gives '2 4 6 8' xpu run saxpy.cl 2 in:x.txt out:-
	contains "$(<"$context/status")" 'busy running'
	(($(wc -c <"$context/output") < 4 << 20))
	{ echo "$first" && cat <&"$reader"; } | sort | cmp - <(seq -f "%07g $PADDING" 0 199999)
	wait $!
}

@test "a reader that leaves holds nothing up, and a full disk is an error" {
	needs_large_buffer
	counter
	same "$(xpu run count.cl global=100000 0 | head -c 64 | wc -c && echo "${PIPESTATUS[0]}")" $'64\n0'
	fails 1 'what the kernel printed: No space left' sh -c 'xpu run count.cl global=100000 0 >/dev/full'
}

@test "output.live starts at its open, gives each byte once, and leaves output as it is" {
	cd "$MOUNT/$DEVICE"
	program basic
	: >output
	launch basic/say global=1 1
	exec {live}<output.live {other}<output.live
	launch basic/say global=1 2
	same "$(cat <&"$live")" 'item 0 says 2'
	same "$(cat <&"$live")$(<output.live)" ''
	same "$(<output)" $'item 0 says 1\nitem 0 says 2'
	: >output
	same "$(cat <&"$other")" 'item 0 says 2'
}

@test "closing an output.live that is behind lets the kernel go on, and so does removing its context" {
	needs_large_buffer
	counter
	mkdir "$MOUNT/$DEVICE/contexts/a"
	cd "$MOUNT/$DEVICE/contexts/a"
	program count "$TMP/work/count.cl"
	exec {live}<output.live
	echo 'run count/count global=100000 0' >queues/q
	eventually is_blocked_in_write .
	exec {live}<&-
	ctl wait
	same "$(wc -l <output)" 100000

	exec {live}<output.live
	echo 'run count/count global=100000 0' >queues/q
	eventually is_blocked_in_write .
	cd /
	rmdir "$MOUNT/$DEVICE/contexts/a"
	run python3 -c "import os
while os.read($live, 1 << 20): pass"
	contains "$output" 'Input/output error'
}
