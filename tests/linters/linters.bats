#!/usr/bin/env bats
# The project's own linters refuse what they are there to refuse. tools/lint runs this.

bats_require_minimum_version 1.8.0

setup() {
	ROOT=$BATS_TEST_DIRNAME/../..
	cd "$BATS_TEST_TMPDIR" || return
}

# check_waits LINE...
check_waits() {
	printf '%s\n' '#include "async/waits.h"' 'WAITS void nap(void);' "$@" >file.c
	/usr/bin/python3 "$ROOT/tools/linters/waits.py" file.c -- "-I$ROOT/src"
}

# check_layers PATH INCLUDED
check_layers() {
	mkdir -p "${1%/*}"
	echo "#include \"$2\"" >"$1"
	/usr/bin/python3 "$ROOT/tools/linters/layers.py" "$1"
}

@test "waits: a caller needs the marker, also through a pointer, and only then" {
	check_waits 'WAITS void f(void) { nap(); }' 'WAITS void g(WAITS void (*p)(void)) { p(); }'
	run -1 check_waits 'void f(void) { nap(); }'
	[[ $output == 'file.c:3: f lacks WAITS, but calls nap' ]]
	run -1 check_waits 'struct t { WAITS void (*p)(void); };' 'void f(struct t *t) { t->p(); }'
	[[ $output == 'file.c:4: f lacks WAITS, but calls p' ]]
	run -1 check_waits 'WAITS void f(void) { }'
	[[ $output == 'file.c:3: f has WAITS, but never waits' ]]
}

@test "waits: the marker cannot be left off a header" {
	run -1 check_waits 'void f(void);' 'WAITS void f(void) { nap(); }'
	[[ $output == *'previously declared'* ]]
}

@test "waits: a function that waits goes only to a pointer that says so" {
	table='struct t { WAITS void (*slow)(void); void (*quick)(void); }; void plain(void);'
	check_waits "$table" 'struct t a = { nap, plain }, b = { plain, CALLED_IN_TASK(nap) };'
	for line in 'struct t a = { nap, nap };' 'struct t a = { .quick = nap };' \
		'const struct t *a[] = { &(const struct t){ .quick = nap } };' \
		'void f(struct t *t) { t->quick = t->slow; }' \
		'void take(void (*p)(void)); void f(void) { take(nap); }' \
		'void (*p)(int) = (void (*)(int))nap;'; do
		run -1 check_waits "$table" "$line"
		[[ $output == 'file.c:4: a function that waits goes to a pointer without WAITS' ]]
	done
}

@test "layers: an include may go down or sideways, and not up" {
	check_layers src/engine/a.c engine/b.h
	check_layers src/format/image/a.c base/b.h
	check_layers fs/a.c command/b.h
	run -1 check_layers src/memory/a.c context/b.h
	[[ $output == 'src/memory/a.c:1: context/ is above memory/'* ]]
	run -1 check_layers backends/cuda/a.c async/b.h
	run -1 check_layers src/base/a.c ../../fs/b.h
	run -1 check_layers src/new/a.c base/b.h
}
