#!/usr/bin/env bats
# Building.
# bats file_tags=once

load suite

# A kernel that stores the expression.
storing() {
	echo "KERNEL void store(GLOBAL int *out) { out[0] = $1; }"
}

stores() {
	ctl 'alloc out 4' 'run p/store global=1 out'
	holds out@i32 "$1"
}

@test "a program is empty, then built, and goes with rmdir or rm -r" {
	mkdir programs/p
	same "$(<programs/p/status)" empty
	refused ENOEXEC 'p has no image' ctl 'run p/store global=1'
	program p <(storing 1)
	same "$(<programs/p/status) $(ls programs/p/kernels)" "built store"
	cmp "$TMP/image" programs/p/image
	rmdir programs/p
	program p <(storing 1)
	rm -r programs/p
	same "$(ls programs)" ""
}

# bats test_tags=each-device
@test "a kernel's file shows its signature, and a sample that runs" {
	program basic
	contains "$(head -n 1 programs/basic/kernels/saxpy)" 'saxpy(float a, '
	contains "$(head -n 1 programs/basic/kernels/saxpy)" 'const float *x, '
	ctl 'alloc x 4' 'alloc y 4'
	launch basic/saxpy "$(field sample programs/basic/kernels/saxpy)"
}

# bats test_tags=each-device
@test "cp fails if the build does, and no old kernel runs, even through an open file" {
	program p <(storing 1)
	ctl 'alloc out 4'
	exec 7>programs/p/kernels/store
	refused ENOEXEC 'p did not build' program p <(storing undeclared_name)
	same "$(<programs/p/status) $(ls programs/p/kernels)" "failed "
	contains "$(<programs/p/log)" undeclared_name
	refused ENOEXEC undeclared_name bash -c 'echo global=1 out >&7'
	refused ENOEXEC undeclared_name launch p/store global=1 out
	exec 7>&-
	holds out@i32 0
}

# bats test_tags=each-device
@test "a kernel with no parameters hides nothing of the others, linked or not" {
	cat >"$TMP/k.cl" <<-END
		typedef short small;
		KERNEL void nothing(void) {}
		KERNEL void put(GLOBAL int *out, small value) { *out = value; }
	END
	program p "$TMP/k.cl"
	ctl 'alloc out 4' 'run p/nothing global=1' 'run p/put global=1 value=-7 out=out'
	holds out@i32 -7
	[[ $(field platform info) != 'NVIDIA CUDA' || $(field backend info) != opencl ]] ||
		skip "unlinked it passed; NVIDIA's OpenCL does not link such a kernel"
	echo 'typedef int unused;' >programs/p/link/library
	ctl 'run p/nothing global=1' 'run p/put global=1 value=-8 out=out'
	holds out@i32 -8
}

# bats test_tags=each-device
@test "the log has the image's own line numbers, whatever the options define" {
	mkdir programs/p
	echo -DA=1 -DB=2 >programs/p/options
	printf '\n\n#error on purpose\n' >"$TMP/k.cl"
	refused ENOEXEC 'on purpose' cp "$TMP/k.cl" programs/p/image
	grep -E 'image[:(]3' programs/p/log
}

@test "a launch at once after cp never runs old code" {
	mkdir programs/p
	ctl 'alloc out 4'
	for version in {0..11}; do storing "$version" | portable >"$TMP/$version.cl"; done
	for ((round = 0; round < 300; round++)); do
		version=$((round * 7 % 12))
		if ((round % 3)); then
			cp "$TMP/$version.cl" programs/p/image
		else
			dash -c 'cat "$0" >programs/p/image' "$TMP/$version.cl"
		fi
		echo global=1 out >programs/p/kernels/store
		[[ $(<buffers/out@i32) == "$version" ]]
	done
}

@test "an image written in pieces builds whole, under set -e" {
	mkdir programs/p
	portable <<<'KERNEL void store(GLOBAL int *out) {' >"$TMP/a"
	for shell in bash dash; do
		echo "out[0] = ${#shell} + '${shell:0:1}'; }" >"$TMP/b"
		$shell -ec '{ cat "$0/a"; cat "$0/b"; } >programs/p/image' "$TMP"
		stores $((4 + $(printf %d "'$shell")))
	done
}

@test "sed -i, install and mv rebuild" {
	program p <(storing 11)
	sed -i s/11/12/ programs/p/image
	stores 12
	storing 13 | portable >"$TMP/new.cl"
	install -m 644 "$TMP/new.cl" programs/p/image
	stores 13
	storing 11 | portable >programs/p/next
	mv programs/p/next programs/p/image
	stores 11
	rm programs/p/image
	same "$(<programs/p/status)" empty
}

@test "other files in the directory cause no build" {
	program p <(storing 11)
	builds=$(grep -c built log)
	echo junk >programs/p/.image.swp
	stores 11
	same "$(grep -c built log)" "$builds"
}

# bats test_tags=each-device
@test "source builds with a byte-order mark, CRLF, non-ASCII comments and no last newline" {
	mkdir programs/p
	{
		printf '\xef\xbb\xbf/* gr\xc3\xb6\xc3\x9fe \xe2\x80\x94 caf\xe9 */\n'
		portable <<<$'#define VALUE \\\n 21'
		storing VALUE
	} | sed 's/$/\r/' >"$TMP/k.cl"
	printf '// the end' >>"$TMP/k.cl"
	cp "$TMP/k.cl" programs/p/image
	stores 21
}

@test "an image that is not source gets a message that names the cause" {
	mkdir programs/p
	storing 1 | iconv -t UTF-16 | head -c -1 >"$TMP/wide"
	refused ENOEXEC UTF-16 cp "$TMP/wide" programs/p/image
	printf 'ab\0cd' >"$TMP/junk"
	refused ENOEXEC 'NUL bytes' cp "$TMP/junk" programs/p/image
	contains "$(<programs/p/log)" 'NUL bytes'
}

# bats test_tags=each-device
@test "options rebuild, and may have CRLF, tabs, blank lines, quotes and comments" {
	mkdir programs/p
	echo '-DA=1 -DB=2' >programs/p/options
	program p <(storing 'A * 10 + (B)')
	stores 12
	printf '\xef\xbb\xbf\r\n\t-D A=3\t# three\r\n\r\n-D"B=2 + 2"\r\nlink:\r\n' >programs/p/options
	stores 34
	echo "-D'A" >programs/p/options
	refused ENOEXEC 'options, line 1' ctl 'run p/store global=1 out'
	echo '-DA=1 -DB=2 --no-such-option' >programs/p/options
	same "$(<programs/p/status)" failed
}

# bats test_tags=each-device
@test "an option that the driver refuses is given as the cause" {
	only_on opencl
	program p <(storing 1)
	for library in '' 'int unused(void) { return 0; }'; do
		[[ -z $library ]] || echo "$library" >programs/p/link/library
		for options in -cl-nonsense 'link: -cl-nonsense'; do
			if [[ -n $library && $options == link:* ]] && is_oclgrind; then continue; fi # it ignores them
			echo "$options" >programs/p/options
			same "$(<programs/p/status)" failed
			# Some drivers quote the option, and others only say that one was wrong.
			grep -iE 'option|-cl-nonsense' error
		done
	done
}

# bats test_tags=each-device
@test "editing a header rebuilds, however deep it is included" {
	mkdir -p programs/p/lib
	echo '#include "lib/b.h"' >programs/p/a.h
	printf '\xef\xbb\xbf#  include "c.h"\r\n' >programs/p/lib/b.h
	echo '#define VALUE 1' >programs/p/lib/c.h
	program p <(echo '#include "a.h"' && storing VALUE)
	stores 1
	sed -i s/1/2/ programs/p/lib/c.h
	stores 2
	rm programs/p/lib/c.h
	same "$(<programs/p/status)" failed
}

# bats test_tags=each-device
@test "a header that a macro names is followed too" {
	mkdir programs/p
	echo '#define VALUE 1' >programs/p/a.h
	program p <(printf '#define NAME "a.h"\n#include NAME\n' && storing VALUE)
	echo '#define VALUE 2' >programs/p/a.h
	stores 2
}

# bats test_tags=each-device
@test "a header outside the mount is read again with the image" {
	mkdir programs/p "$TMP/my headers"
	echo "-I '$TMP/my headers'" >programs/p/options
	for value in 1 2; do
		echo "#define VALUE $value" >"$TMP/my headers/far.h"
		program p <(echo '#include <far.h>' && storing VALUE)
		stores $value
	done
}

@test "an include path inside the mount is refused" {
	mkdir programs/p
	echo "-I $PWD/programs/p/kernels" >programs/p/options
	refused ENOEXEC 'inside the mount' program p <(echo '#include <far.h>' && storing 1)
}

# bats test_tags=each-device
@test "binary is an image that keeps the signatures" {
	program structs
	mkdir programs/p
	cp programs/structs/binary "$TMP/saved"
	same "$(stat -c %s programs/structs/binary)" "$(stat -c %s "$TMP/saved")"
	cp "$TMP/saved" programs/p/image
	cmp programs/{structs,p}/kernels/by_value
	ctl 'alloc out 12' 'run p/named global=1 a=2 b=3 m=7 out=out'
	holds out@f32 2 3 7
	truncate -s -1 "$TMP/saved"
	refused ENOEXEC damaged cp "$TMP/saved" programs/p/image
}

# long_log_is_same_in_reads_of SIZE
long_log_is_same_in_reads_of() {
	padding=$(printf '%0200d' 0)
	seq -f "#warning number %.0f $padding" 500 >"$TMP/noisy"
	# NVIDIA's OpenCL leaves warnings out.
	printf '#error %0110000d\n' 0 >>"$TMP/noisy"
	refused ENOEXEC 'did not build' program p <(cat "$TMP/noisy" && storing undeclared)
	cat programs/p/log >"$TMP/log"
	(($(stat -c %s "$TMP/log") > 100000))
	dd if=programs/p/log bs="$1" status=none | cmp - "$TMP/log"
}

# bats test_tags=each-device
@test "a build log of 100 KB comes whole from the driver" {
	long_log_is_same_in_reads_of 4093
}

@test "it is the same through cat and dd bs=1" {
	long_log_is_same_in_reads_of 1
}

# bats test_tags=each-device
@test "a compiler that does not end is stopped" {
	mkdir programs/p
	ctl 'set build_timeout 1'
	{
		echo '#define M0 +1'
		for level in {1..26}; do echo "#define M$level M$((level - 1)) M$((level - 1))"; done
		printf '#if M26 M26 M26 M26 M26 M26 M26 M26\n#endif\n'
	} >"$TMP/endless"
	refused ENOEXEC 'gave no answer in 1 seconds' program p "$TMP/endless"
}

@test "a missing program or kernel is named" {
	program p <(storing 1)
	refused ENOENT "there is no program 'q'" ctl 'run q/store global=1'
	refused ENOENT "p has no kernel 'stor'; it has store" launch p/stor global=1
}
