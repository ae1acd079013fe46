#!/usr/bin/env bats
# How writes become lines, and what a failure does to an open file.
# bats file_tags=once

load suite

# has_launched PID: the writer's kernel runs, or has already run.
has_launched() {
	[[ $(<status) == 'busy running'* ]] || has_ended "$1"
}

@test "lines before a bad one have run, and none after it" {
	program basic
	refused EINVAL 'line 3: ' ctl 'alloc x 4' 'run basic/add global=1 x 1' 'run basic/add global=1 x' \
		'run basic/add global=1 x 10' 'free x'
	holds x@i32 1
}

@test "a failed file refuses writes, and reads as its own message" {
	exec 7<>ctl 8<>ctl
	echo trim >&7
	run ! bash -c 'echo first-mistake >&7'
	run ! bash -c 'echo second-mistake >&8'
	run ! bash -c 'echo alloc x 4 >&7'
	[[ ! -e buffers/x ]]
	contains "$(cat <&7)" "line 2: 'first-mistake'"
	contains "$(dd bs=1 status=none <&8)" "line 1: 'second-mistake'"
	contains "$(cat <&7)" first-mistake
	exec 7>&- 8>&-
}

@test "a line may span writes, closed copies and children" {
	for shell in bash dash; do
		$shell -ec 'exec 3>ctl; printf "alloc x 1" >&3; /bin/true; printf 6 >&3; printf "0\n" >&3'
		same "$(stat -c %s buffers/x)" 160
		rm buffers/x
	done
}

@test "a last line with no newline runs when its writer closes the file or ends" {
	printf 'alloc x 1' >ctl
	bash -c 'exec 3>ctl; printf "alloc y 2" >&3'
	same "$(stat -c %s buffers/x buffers/y)" $'1\n2'
	printf 'alloc z' >"$TMP/line"
	refused EINVAL 'expected alloc' cp "$TMP/line" ctl
}

@test "it does not run when its writer is killed" {
	run -137 bash -c 'exec 3>ctl; printf "alloc x 1" >&3; kill -KILL $$'
	ctl trim
	[[ ! -e buffers/x ]]
}

@test "a line that is too long, or not text, is refused" {
	refused E2BIG 'a line may have at most' ctl "alloc $(printf '%0200000d' 0) 1"
	refused EINVAL 'NUL' bash -c 'printf "trim\0\n" >ctl'
}

# bats test_tags=each-device
@test "a write that is interrupted and retried runs once" {
	program basic
	ctl 'alloc x 8'
	counts=$(perl -e '
		$SIG{USR1} = sub {};
		my $parent = $$;
		my $storm = fork || do { select undef, undef, undef, 0.002 while kill USR1 => $parent; exit };
		open my $kernel, ">", "programs/basic/kernels/slow" or die $!;
		my $interrupts = 0;
		for (; $launches < 4 || !$interrupts && $launches < 100; $launches++) {
			$!{EINTR} ? $interrupts++ : die $! until syswrite $kernel, "global=1 x $ARGV[0]\n";
		}
		kill KILL => $storm;
		print "$interrupts $launches"' "$(slow_rounds)")
	((${counts% *} > 0))
	same "$(head -n 1 buffers/x@i32)" "${counts#* }"
}

@test "a child that ends does not interrupt its shell's launch" {
	program basic
	ctl 'alloc x 8'
	dash -ec 'sleep 0.05 & echo "global=1 x $0" >programs/basic/kernels/slow' "$(slow_rounds)"
	same "$(head -n 1 buffers/x@i32)" 1
}

# bats test_tags=each-memory
@test "rm during a launch is safe: the memory is not handed on while the kernel writes it" {
	program basic
	rounds=$(slow_rounds)
	ctl 'alloc x 8'
	launch basic/slow global=1 x "$rounds" &
	eventually has_launched $!
	rm buffers/x
	rm -r programs/basic
	echo 5 6 >buffers/y@i32
	wait $!
	holds y@i32 5 6
}

# bats test_tags=each-memory
@test "a read waits for the launch that was written before it" {
	program basic
	rounds=$(slow_rounds)
	ctl 'alloc x 8'
	launch basic/slow global=1 x "$rounds" &
	eventually has_launched $!
	same "$(head -n 1 buffers/x@i32)" 1
	wait $!
}
