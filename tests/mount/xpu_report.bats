#!/usr/bin/env bats
# The results of xpu bench as JSON: shards, resuming, searching, and xpu report.
# bats file_tags=once

load xpu

sweep() {
	xpu bench saxpy.cl -n 1 -w local=1/2/4/8/16/32 --where 'local != 4' 1 tmp:32 tmp:32 "$@"
}

# values KEY [FILE...]
values() {
	python3 -c 'import fileinput, json, sys
print(*(json.loads(line)[sys.argv[1]] for line in fileinput.input(sys.argv[2:])))' "$@"
}

# changed KEY VALUE: copies the lines, with another value for that key.
changed() {
	sed -E "s/\"$1\":(\"[^\"]*\"|[^,}]*)/\"$1\":$2/"
}

@test "shards share the variants that --where allows, and report counts each once" {
	for shard in 1 2 3; do sweep --json --shard $shard/3 >$shard.json; done
	same "$(values variant 1.json 2.json 3.json)" 'local=1 local=16 local=2 local=32 local=8'
	same "$(xpu report --json 1.json 2.json 3.json 2.json | wc -l)" 5
	contains "$(xpu report ./*.json)" '5 of 5 variants'
	gives '' sweep --json --shard 7/7

	run -1 xpu report 1.json <(head -n 1 2.json)
	contains "$output" 'shard 2/3 is unfinished, with 1 of 2'
	contains "$output" 'shard 3/3 is missing'

	changed device '"Another"' <3.json >other
	run -0 xpu report 1.json 2.json other
	same "$(grep -c '^best: ' <<<"$output")" 2
}

@test "a sweep is resumed from its file, unless something has changed" {
	sweep --resume whole >/dev/null
	head -n 2 whole | changed median_us 12345 >results
	sed -n 3p whole | head -c 50 >>results
	sweep --resume results >table
	same "$(grep -c ' 12345.00 ' table) $(grep -c '^local=' table) $(wc -l <results)" '2 5 6'
	cp results before
	sweep --resume results >/dev/null
	cmp before results
	same "$(xpu report --json results | wc -l)" 5

	echo '#include "a.h"' >>saxpy.cl
	touch a.h
	for change in : 'touch -d @1 a.h' 'touch -d @1 x.txt'; do
		$change
		xpu bench saxpy.cl -n 1 1 in:x.txt tmp:4 --resume single >/dev/null
		xpu bench saxpy.cl -n 1 1 in:x.txt tmp:4 --resume single >/dev/null
	done
	same "$(wc -l <single)" 3

	fails 1 'x.txt: line 1 is not one of xpu bench' sweep --resume x.txt
	cmp x.txt <(seq 4)
}

@test "a budget tries so many variants, and each once" {
	sweep --json --budget 3 >results
	same "$(values variant results | tr ' ' '\n' | sort -u | wc -l) $(wc -l <results)" '3 3'
	contains "$(xpu report results)" '3 of 5 variants'
}

@test "report holds results against a baseline, and draws them" {
	sweep --json | changed uncertainty_us 1 | changed median_us 100 >old
	changed median_us 104 <old >new
	run -0 xpu report new --baseline old
	contains "$output" 'as fast within the noise: local=2; local=8'
	run -4 xpu report new --baseline old --threshold 3
	contains "$output" 'worse: local=1: 100.00 us, now 104.00 us (+4.0%)'
	run -0 xpu report <(changed uncertainty_us 9 <new) --baseline old --threshold 3
	run -4 xpu report <(changed status '"wrong"' <old) --baseline old
	run -1 xpu report <(changed device '"Another"' <old) --baseline old

	changed kernel '"k<\&>"' <old | xpu report - --svg chart.svg >/dev/null
	python3 -c 'from xml.dom.minidom import parse
assert len(parse("chart.svg").getElementsByTagName("rect")) == 6'
}

# bats test_tags=each-device
@test "rates come from the expressions, with a cold cache too" {
	xpu bench saxpy.cl -n 2 --json --cold --bytes '12*size(x)' --flops '2*size(x)' 1 tmp:1K tmp:1K >result
	python3 -c 'import json, math
r = json.load(open("result"))
assert math.isclose(r["gb_per_s"] * r["median_us"], 12.288, rel_tol=1e-4), r
assert math.isclose(r["gflop_per_s"] * r["median_us"], 2.048, rel_tol=1e-4), r
assert r["peak_gb_per_s"] > 0 and r["peak_gflop_per_s"] > r["gflop_per_s"] and r["launches"] == 2, r'
}

@test "bad shards, conditions and files are refused" {
	fails 2 'expected I/N' sweep --shard 0/2
	fails 2 'expected I/N' sweep --shard 3/2
	fails 2 'no combination meets' sweep --where 'local > 99'
	fails 2 'TILE' sweep --where 'TILE > 1'
	fails 2 'given twice' sweep -w N=1/1
	fails 2 'at most 20000000' sweep --sweep={A,B,C,D}="$(seq -s / 100)"
	fails 1 'there are no results' xpu report /dev/null
	fails 1 'line 1 is not' xpu report saxpy.cl
}

@test "a sweep spreads over like devices, unless one is chosen" {
	grep -q '^platform: Portable Computing' "$MOUNT/$DEVICE/info" || skip 'only PoCL can list one device twice'
	export POCL_DEVICES='pthread pthread' XPU_MOUNT=private
	# Whichever device takes the endless variant is held up, so the other must try the rest.
	portable >k.cl <<<'KERNEL void k(GLOBAL volatile int *x, int waits) { while (waits && !x[0]) {} }'
	env -u XPU_DEVICE xpu bench k.cl -n 1 --json -U -s timeout=3 -w local=1/2/4 tmp:4 '{local == 1}' >results
	same "$(values directory results | tr ' ' '\n' | sort -u | wc -l)" 2
	contains "$(grep '"variant":"local=1"' results)" 'the timeout of 3 s ran out'
	sweep --json >results
	same "$(values directory results | tr ' ' '\n' | sort -u)" "$DEVICE"

	# The results that wait behind it for their rows are already safe in the file.
	background env -u XPU_DEVICE xpu bench k.cl -n 1 -U -R kept -w local=1/2/4 tmp:4 '{local == 1}'
	eventually grep -qs '"variant":"local=4"' kept
	kill $!
	ends_with 143 $!
	same "$(values variant kept)" 'local=2 local=4'
}
