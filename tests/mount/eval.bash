# For the tests of eval.

load suite

setup() {
	# shellcheck disable=SC2034 # The tests use it.
	TMP=$BATS_TEST_TMPDIR
	cd "$MOUNT/$DEVICE" || return
	takes 'CUDA C++' || needs_opencl_c
	has_doubles || skip "the device has no doubles"
}

# gives EXPRESSION TYPE:SHAPE NUMBER...
gives() {
	ctl "eval result = $1"
	same "$(<buffers/result@shape)" "$2"
	holds "result@${2%:*}" "${@:3}"
}

needs_speed() {
	! is_oclgrind || skip "a simulator is too slow for long arrays"
}

against_numpy() {
	needs_numpy
	"$PYTHON" "$BATS_TEST_DIRNAME/eval_against_numpy.py" "$@"
}
