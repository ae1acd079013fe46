#!/usr/bin/env bats
# Copying a whole folder to a program.
# bats file_tags=each-device

load suite

# Makes $TMP/p, which builds only with all of its files.
make_folder() {
	mkdir -p "$TMP/p/lib" "$TMP/p/link"
	portable >"$TMP/p/image" <<-END
		#include "a.h"
		KERNEL void store(GLOBAL int *out) { out[0] = TENS * 10 + ONES; }
	END
	echo '#include "lib/b.h"' >"$TMP/p/a.h"
	echo '#define TENS 4' >"$TMP/p/lib/b.h"
	echo -DONES=2 >"$TMP/p/options"
	: >"$TMP/p/constants"
}

# Checks programs/p, and removes it.
works() {
	same "$(<programs/p/status) $(ls programs/p/kernels)" 'built store'
	ctl 'alloc out 4' 'run p/store global=1 out'
	holds out@i32 42
	rm -r programs/p buffers/out
}

# copy_tree FOLDER ORDER [PYTHON]: shutil.copytree, with the names sorted up (1) or down (-1).
copy_tree() {
	python3 -c 'import contextlib, os, shutil, sys
scan = os.scandir
os.scandir = lambda path: contextlib.nullcontext(sorted(scan(path), key=lambda e: e.name)[::int(sys.argv[2])])
shutil.copytree(sys.argv[1], "programs/p")
exec(sys.argv[3])' "$1" "$2" "${3-}"
}

needs_system_calls() {
	local scope=/proc/sys/kernel/yama/ptrace_scope

	[[ ! -e $scope || $(<$scope) == 0 || $EUID == 0 ]] || skip "Yama hides a client's system call"
}

@test "cp -r, mv and tar make a program of a folder, in any order, with no failed build" {
	make_folder
	failures=$(grep -c 'did not build' log) || true
	for option in -r -a; do
		cp $option "$TMP/p" programs/
		works
	done
	for order in 'p/image p/link p/options p/lib p/a.h' 'p/a.h p/lib p/options p/image' p; do
		# shellcheck disable=SC2086
		tar -C "$TMP" -c $order | tar -C programs -x
		works
	done
	mv "$TMP/p" programs/
	works
	same "$(grep -c 'did not build' log)" "$failures"
}

@test "libraries in link/ are copied" {
	make_folder
	echo 'typedef int unused;' >"$TMP/p/link/library"
	cp -r "$TMP/p" programs/
	cmp {"$TMP",programs}/p/link/library
}

@test "the generated files in a copy of a program are thrown away, and launch nothing" {
	make_folder
	cp -r "$TMP/p" programs/first
	cp -r programs/first programs/p
	works
	rm -r "$TMP/p"
	cp -r programs/first "$TMP/p"
	ctl 'alloc untouched 4'
	echo 'global=1 untouched' >"$TMP/p/kernels/store"
	echo stale >"$TMP/p/globals/gone"
	cp -a "$TMP/p" programs/
	works
	tar -C "$TMP" -c p | tar -C programs -x
	works
	holds untouched@i32 0
}

@test "shutil.copytree does the same, and its caller can then launch" {
	needs_system_calls
	make_folder
	cp -r "$TMP/p" programs/first
	cp -r programs/first "$TMP/out"
	ctl 'alloc untouched 4'
	echo 'global=1 untouched' >"$TMP/out/kernels/store"
	for folder in "$TMP/p" "$TMP/out" programs/first; do
		for order in 1 -1; do
			ctl 'alloc mine 4' 'fill mine i32:0'
			copy_tree "$folder" $order 'open("programs/p/kernels/store", "w").write("global=1 mine\n")'
			holds mine@i32 42
			works
		done
	done
	holds untouched@i32 0
}

@test "a program's maker finds its files, and hears of a failed build" {
	echo 'not a kernel' >"$TMP/bad.cl"
	python3 -c 'import errno, os, shutil, sys
os.mkdir("programs/p")
for name in "image", "options", "constants":
    os.close(os.open(f"programs/p/{name}", os.O_WRONLY))
shutil.copy(sys.argv[1], "programs/p/link/")
os.remove("programs/p/link/bad.cl")
assert os.listdir("programs/p/kernels") == []
for name, expected in ("status", errno.EACCES), ("image", errno.ENOEXEC):
    try:
        shutil.copyfile(sys.argv[1], f"programs/p/{name}")
        sys.exit(f"{name} took it")
    except OSError as error:
        assert error.errno == expected, error' "$TMP/bad.cl"
}
