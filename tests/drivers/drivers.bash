# What the runners that fetch a driver share.

TOOLS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../tools" && pwd)

# requires WHAT COMMAND...: where the command fails, everything is skipped. But CI skips nothing.
requires() {
	[[ -n ${CI-} ]] || "${@:2}" >/dev/null || {
		echo "1..0 # SKIP this needs $1"
		exit
	}
}

requires_debian_12() {
	requires 'Debian 12' grep -x VERSION_CODENAME=bookworm /etc/os-release
}

# use_intel_gpu_driver FAMILY FILE: Intel's driver, for OpenCL and Level Zero, then acts as if it had
# a GPU of that family, and writes what it would send there into the file.
use_intel_gpu_driver() {
	requires_debian_12
	"$TOOLS/install-packages" capture >&2
	INTEL_DRIVER=$("$TOOLS/debian-environment" intel-gpu-driver intel-opencl-icd libigc1 libigdfcl1 \
		libigdgmm12 libopencl-clang14 libllvmspirvlib14)
	export INTEL_DRIVER FAMILY=$1 ProductFamilyOverride=$1
	export NEOReadDebugKeys=1 SetCommandStreamReceiver=1 AUBDumpCaptureFileName=$2
	# Otherwise the host itself makes small copies, out of memory that nothing has written.
	export ExperimentalCopyThroughLock=0
	export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$INTEL_DRIVER/usr/lib/x86_64-linux-gnu
}
