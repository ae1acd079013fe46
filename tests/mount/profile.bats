#!/usr/bin/env bats
# `profile`, `trace.json` and `set trace on`.
# bats file_tags=each-device

load suite

# cell KIND NAME COLUMN
cell() {
	awk -v kind="$1" -v name="$2" -v column="$3" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) wanted = i }
		$1 == kind && $9 == name { print $wanted }' profile
}

# Evaluates a condition on numbers that may have fractions.
is_true() {
	awk "BEGIN { exit !($1) }" || same "$1" true
}

# Prints a line "TRACK|SLICE" for each slice. Fails unless it is JSON, and no thread's slices touch.
slices() {
	perl -MJSON::PP -0777 -ne '
		for my $event (@{decode_json($_)->{traceEvents}}) {
			$track{$event->{tid}} = $event->{args}{name} if $event->{ph} eq "M";
			next if $event->{ph} ne "X";
			die "slices touch" if $event->{ts} < $free{$event->{tid}};
			$free{$event->{tid}} = $event->{ts} + ($event->{dur} && $event->{dur} + 0.0005);
			print "$track{$event->{tid}}|$event->{name}\n";
		}' trace.json
}

@test "nothing is recorded while it is off" {
	: >profile
	program basic
	ctl 'alloc x 4' 'run basic/add global=1 x 1'
	contains "$(tail -n +2 profile)" '# Nothing is recorded until'
	run -0 slices
	same "$output" ""
}

# bats test_tags=each-memory
@test "it counts each kernel, build, allocation and transfer, until it is truncated" {
	random "$TMP/data" 1M
	ctl 'set profile on'
	program basic
	cp "$TMP/data" buffers/x
	cmp "$TMP/data" buffers/x
	echo 'run basic/add global=4 x 1' >graphs/g
	ctl 'alloc y 1M' 'fill y i32:1' 'copy x y 4K' 'replay g 5' 'run basic/mix global=1 x y 1' \
		"save x $TMP/saved" "load z $TMP/data"
	same "$(cell launch basic/add count) $(cell launch basic/mix count) $(cell build basic count)" '5 1 1'
	same "$(cell copy device bytes) $(cell save "$TMP/saved" bytes) $(cell load "$TMP/data" bytes)" \
		'4096 1048576 1048576'
	for kind in allocate upload download fill; do
		(($(cell $kind device bytes) >= 1048576))
		is_true "$(cell $kind device host_us) > 0"
	done
	same "$(cell build basic device_us)" -
	is_true "$(cell launch basic/add device_us) > 0"
	: >profile
	same "$(wc -l <profile)" 1
}

# Times a short, a middling and a long launch. Fails if their device times do not grow with the work.
times_follow_work() {
	: >profile
	start=${EPOCHREALTIME/./}
	ctl "run basic/slow global=1 scratch "{1,$((rounds / 100)),"$rounds"}
	taken=$((${EPOCHREALTIME/./} - start))
	read -r _ _ host device least median most _ < <(grep basic/slow profile)
	is_true "$least < $median && $median * 4 < $most && $device * 4 > $host"
}

@test "device times follow the work" {
	program basic
	rounds=$(slow_rounds)
	ctl 'set profile on'
	# Other work on the machine can disturb one measurement, but wrong times stay wrong.
	eventually times_follow_work
	is_true "$device <= $taken && $host <= $taken"
	is_true "($least + $median + $most - $device) ^ 2 < 0.01"
}

@test "the timeline is JSON, with a track for each queue" {
	program basic
	ctl 'alloc x 4' 'alloc y 8' 'set profile on'
	: >trace.json
	yes 'run basic/add global=1 x 1' | head -n 100 >queues/left
	yes 'run basic/slow global=1 y 1' | head -n 50 >queues/$'"\\\n'
	ctl wait 'run basic/add global=1 x 1' 'set profile off' 'run basic/add global=1 x 1'
	holds x@i32 102
	slices >"$TMP/slices"
	same "$(grep basic/ "$TMP/slices" | sort | uniq -c | sed 's/^ *//')" \
		'1 ctl and kernel files|basic/add
50 queues/"\\x0a|basic/slow
100 queues/left|basic/add'
}

@test "slices that follow each other at once do not touch" {
	program basic
	yes 'run basic/add global=1 x 1' | head -n 3000 >graphs/g
	ctl 'alloc x 4' 'set profile on'
	: >trace.json
	ctl 'replay g'
	slices >"$TMP/slices"
	same "$(grep -c basic/add "$TMP/slices")" 3000
}

# bats test_tags=each-memory
@test "set trace on logs the driver's calls, of a build too, with arguments and results" {
	mkdir contexts/a
	cd contexts/a
	ctl 'set trace on'
	echo "KERNEL void only_$$(GLOBAL int *x) { x[ITEM] = 1; }" | program fresh -
	grep -E 'driver call: (clBuildProgram|nvrtcCompileProgram|zeModuleCreate)\(.*\) = 0$' log
	ctl 'alloc x 4K' "run fresh/only_$$ global=7 x"
	grep -E "driver call: \w+\(.*\) = (0|0x[0-9a-f]+)$" log | grep -E 'NDRangeKernel|LaunchKernel'
	ctl 'set trace off'
	length=$(wc -l <log)
	ctl "run fresh/only_$$ global=7 x"
	same "$(wc -l <log)" "$length"
}

@test "a kernel's file tells what the driver does of its resources" {
	program basic
	(($(field max_group programs/basic/kernels/saxpy) > 0))
	[[ $(field backend info) != cuda ]] || (($(field registers programs/basic/kernels/saxpy) > 0))
}
