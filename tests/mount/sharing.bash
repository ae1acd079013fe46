# For the tests of libxpu.

# with_module [ARGUMENT...]: runs the Python that comes in, which can use xpufs and sharing.py.
with_module() {
	local imports='import errno, sys, xpufs; from sharing import *'

	needs_numpy
	PYTHONPATH=$XPUFS_BUILD/tools/libxpu/python:$BATS_TEST_DIRNAME PYTHONDONTWRITEBYTECODE=1 \
		"$PYTHON" -c "$imports"$'\n'"$(cat)" "$@" 3>&-
}

needs_exports() {
	[[ $MEMORY == cuda || -n ${XPUFS_ZE_GENERATION-} || ($MEMORY != cl_mem && $(field backend info) == opencl && $(field kind info) == cpu) ]] ||
		skip "the device cannot export this memory"
	! is_oclgrind || skip "Oclgrind has no memory of the host's"
}
