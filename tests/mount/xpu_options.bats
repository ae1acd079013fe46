#!/usr/bin/env bats
# Paths in the compiler's options that xpu is given.

# bats file_tags=each-device

load xpu

# Makes source/k.cl, which gives the VALUE of value.h, and such a header in `headers`.
make_sources() {
	mkdir source headers
	portable >source/k.cl <<-'END'
		#include <value.h>
		KERNEL void k(GLOBAL int *out) { out[0] = VALUE; }
	END
	echo '#define VALUE 7' >headers/value.h
}

@test "a relative directory in -O starts at the caller's, however it is spelt" {
	make_sources
	for option in -Iheaders '-I headers' -I./headers/ --include-path=headers '--include-path headers' \
		'-DA -I missing -I "headers" -DB'; do
		gives 7 xpu run source/k.cl global=1 out:- -O "$option"
	done
	gives 7 xpu run source/k.cl global=1 out:- -O -I -O headers
	cd headers
	gives 7 xpu run ../source/k.cl global=1 out:- -O -I.
}

@test "the same words in another directory find that one's header, also through a link" {
	make_sources
	mkdir -p 'other place'/{headers,inner}
	echo '#define VALUE 8' >'other place/headers/value.h'
	ln -s 'other place/inner' link
	gives 7 xpu run source/k.cl global=1 out:- -O '-I headers'
	cd 'other place'
	gives 8 xpu run ../source/k.cl global=1 out:- -O '-I headers'
	cd ../link
	gives 8 xpu run "$TMP/work/source/k.cl" global=1 out:- -O '-I ../headers'
	gives 8 xpu run "$TMP/work/source/k.cl" global=1 out:- -I ../headers
}

@test "other options reach the compiler and the linker as they were given" {
	portable >k.cl <<<'KERNEL void k(GLOBAL int *out) { out[0] = SUM; }'
	gives 3 xpu run k.cl global=1 out:- -O "'-DSUM=1 + 2' # a comment"
	fails 3 '' xpu run k.cl global=1 out:- -DSUM=1 -O 'link: -nonsense'
	fails 3 'quote' xpu run k.cl global=1 out:- -O "-DSUM='1"
}

@test "NVRTC finds a relative --pre-include" {
	only_on cuda
	make_sources
	portable >k.cl <<<'KERNEL void k(GLOBAL int *out) { out[0] = VALUE; }'
	gives 7 xpu run k.cl global=1 out:- -O --pre-include=headers/value.h
	gives 7 xpu run k.cl global=1 out:- -O '-I headers --pre-include value.h'
}
