#!/usr/bin/env bats
# xpu eval. Its expressions have few forms, since each is a build.
# bats file_tags=once

load xpu

@test "xpu eval reads text as doubles, and prints the result" {
	echo 0.1 16777217 >y.txt
	gives '1.2 33554435' xpu eval 'y * 2 + 1' y=y.txt
	gives '0 -1 -2 -3' xpu eval -- '-1 * host + 1' host=- <x.txt
	gives '3 5 7 9' xpu eval 'x * 2 + 1' x=x.txt -o -:i32
	[[ $DEVICE == ze* ]] || gives '10+0j -2+2j -2+0j' xpu eval 'rfft(x)' x=x.txt
}

@test "xpu eval keeps the types and shapes of arrays, also through a pipe and in place" {
	numpy 'save("a.npy", arange(600_000, dtype="f4").reshape(2, -1))'
	xpu eval 'x * 2 + 1' x=- -o b.npy < <(cat a.npy)
	xpu eval 'x * 0.5 + 0' x=b.npy -o b.npy
	numpy 'a, b = load("a.npy"), load("b.npy"); assert b.dtype == "f4" and array_equal(b, a + 0.5)'
	gives 150000 xpu eval 'sum((x - y)**2)' x=a.npy y=b.npy
	same "$(ls "$MOUNT/$DEVICE"/contexts/*/buffers)" ''
}

@test "a mistake in xpu eval is named, and leaves the output as it was" {
	head -c 8 /dev/zero >zeros.bin
	fails 1 "column 5, at 'y': there is no buffer 'y'" xpu eval 'x + y' x=x.txt -o x.txt
	fails 1 "expected NAME=FILE" xpu eval x x.txt
	fails 1 'x is given twice' xpu eval x x=x.txt x=x.txt
	fails 1 'only one input can be standard input' xpu eval x x=- y=-
	fails 1 'zeros.bin holds bytes: add their type' xpu eval x x=zeros.bin
	fails 1 'does not fit u8' xpu eval 'x * 100 + 0' x=x.txt -o x.txt:u8
	fails 1 'the result is f64:4' xpu eval 'x * 1 + 0' x=x.txt -o x.txt:3
	fails 2 'expected xpu eval EXPRESSION' xpu eval
	gives '1 2 3 4' cat x.txt
}
