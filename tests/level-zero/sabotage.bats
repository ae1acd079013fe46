#!/usr/bin/env bats
# The suite bites: with a worker that leaves something out, it fails on the test driver.

bats_require_minimum_version 1.8.0

# Out of order, the check for overruns may look for its marks before they are written.
MARKS_MISSING='the kernel wrote outside its buffers'

setup_file() {
	export SABOTAGED=$BATS_FILE_TMPDIR/build
	mkdir "$SABOTAGED"
	cp "$XPUFS_BUILD"/xpufs{,-watchdog} "$SABOTAGED"
	ln -s "$XPUFS_BUILD/tests" "$SABOTAGED"
	ln -s tests/level-zero/sabotaged-worker "$SABOTAGED/xpufs-level-zero"
}

# fails_without PART GENERATION FILE TEST SIGN: one test of the suite, which passes while nothing is left out.
# SIGN is a regular expression for the way in which it fails.
fails_without() {
	export XPUFS_TEST_FILTER=$4
	run -0 "$BATS_TEST_DIRNAME/run" "$SABOTAGED" "$2" "$3"
	[[ $output == 'ok 1 '* && $output != *'# skip'* ]]
	XPUFS_ZE_SABOTAGE=$1 run -1 "$BATS_TEST_DIRNAME/run" "$SABOTAGED" "$2" "$3"
	[[ $output == 'not ok 1 '* && $output =~ $5 ]]
}

@test "without barriers, results are wrong" {
	fails_without ordering old launches 'thousands of lines' "expected: 0 wrong sums|$MARKS_MISSING"
}

@test "without in-order lists, results are wrong" {
	fails_without ordering current launches 'thousands of lines' "expected: 0 wrong sums|$MARKS_MISSING"
}

@test "without barriers in a recorded list, results are wrong" {
	fails_without ordering current graphs 'a replay gives what its lines give' "differ|$MARKS_MISSING"
}

@test "without the waits between engines, results are wrong, unless a broken rule shows first" {
	fails_without waits current host 'large copies keep their place' 'expected: 100 1100|is yet to signal the event'
}

@test "without the events' scopes, a rule is broken" {
	fails_without scopes old launches 'null is' 'does not flush what the host is to read'
}

@test "without resetting events, a rule is broken" {
	fails_without resets current launches 'null is' 'signalled again without a reset'
}

@test "without indirect access, a rule is broken" {
	fails_without indirection current host 'stored addresses' 'no indirect access'
}

@test "without freeing memory, the leak is found" {
	fails_without frees current launches 'null is' 'handles have leaked'
}
