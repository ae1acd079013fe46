#!/usr/bin/env bats
# The pool, and running out of memory.

load suite

is_live() {
	[[ $(field live memory) == "$1" ]]
}

@test "memory shows live, cached and peak bytes and the hit rate" {
	ctl reset 'alloc x 4M'
	same "$(field live memory) $(field cached memory) $(field hit_rate memory)" "4194304 0 0.0%"
	grep -E '^ +4194304 .* x$' memory
	ctl 'free x' 'alloc x 4M' 'free x' 'alloc x 4M' 'free x' 'alloc x 4M' 'free x'
	same "$(field live memory) $(field cached memory) $(field hit_rate memory)" "0 4194304 75.0%"
	ctl trim
	same "$(field cached memory) $(field peak memory)" "0 4194304"
}

@test "memory comes back whichever way a buffer goes" {
	ctl 'alloc a 2M' 'alloc b 2M' 'alloc c 2M' 'alloc d 2M' 'alloc e 0'
	stat buffers/* >/dev/null
	rm buffers/a
	ctl 'free b'
	mv buffers/e buffers/c
	: >buffers/d
	eventually is_live 0
}

@test "the pool keeps to its settings" {
	ctl trim 'set pool.device.size 5M' 'alloc a 4M' 'alloc b 4M' 'free a' 'free b'
	same "$(field cached memory)" 4194304
	ctl trim 'set pool.device.slab_capacity 16' 'alloc a 512K'
	# Small buffers have margins, and in cl_mem each has an object of its own.
	slots=$(($(field cached memory) / 524288))
	if [[ $MEMORY == cl_mem ]]; then same $slots 0; else ((slots >= 15 && slots < 20)); fi
	ctl 'free a' trim 'set pool.device.max_pooled 0' 'alloc a 512K'
	same "$(field cached memory)" 0
}

@test "after filling memory with small buffers and deleting them, one large one fits" {
	ctl trim 'set memory_limit 32M'
	seq 1000 | sed 's/.*/alloc small& 64K/' >"$TMP/lines"
	refused ENOSPC 'alloc: no room for 65536 bytes' cp "$TMP/lines" ctl
	[[ -e buffers/small480 && ! -e buffers/small513 ]]
	rm buffers/small*
	ctl 'alloc large 32M' 'fill large u8:1'
	same "$(tail -c 1 buffers/large | od -An -tu1 | xargs)" 1
}

@test "memory that cannot be had is ENOSPC at once, and the buffer keeps what it held" {
	echo kept >buffers/x
	too_much=$(($(field memory info) * 2))
	refused ENOSPC 'no room' truncate -s $too_much buffers/x
	refused ENOSPC 'no room' ctl "alloc x $too_much"
	refused ENOSPC 'no room' dd if=/dev/zero of=buffers/x bs=1 count=1 seek=$too_much conv=notrunc
	refused EFBIG 'at most' truncate -s 4E buffers/x
	same "$(<buffers/x)" kept
}

# bats test_tags=alone
@test "the driver's own refusal is ENOSPC too" {
	[[ $(field kind info) == gpu ]] || (($(field max_allocation info) < $(field memory info))) ||
		skip "the driver would promise any amount"
	ctl 'set memory_limit 4096G'
	refused ENOSPC 'no room' ctl "alloc x $(($(field memory info) * 2))"
	echo works >buffers/x
	same "$(<buffers/x)" works
}

@test "room that a stream did not need is given back before anything fails" {
	ctl trim 'set memory_limit 60M'
	random "$TMP/data" 17M
	dd if="$TMP/data" bs=1M status=none >buffers/x
	ctl 'alloc y 40M'
	cmp "$TMP/data" buffers/x
}

# bats test_tags=once
@test "df shows the device's memory" {
	ctl trim 'set memory_limit 64M' 'alloc x 16M'
	same "$(df -BM --output=size,used buffers | tail -n 1 | xargs)" "64M 16M"
}

@test "many idle readers do not starve a writer of staging" {
	ctl 'set staging.count 2' 'alloc x 16M' 'fill x u8:1'
	for _ in {1..6}; do
		exec {reader}<buffers/x
		head -c 2M <&$reader >/dev/null
		readers+=("$reader")
	done
	random "$TMP/data" 8M
	timeout 60 cp "$TMP/data" buffers/y
	timeout 60 cmp "$TMP/data" buffers/y
	for reader in "${readers[@]}"; do exec {reader}<&-; done
}

# bats test_tags=alone
@test "a kernel reaches the far end of a buffer of more than 4 GiB" {
	only_on level-zero
	(($(field max_allocation info) > 5 << 30)) || skip "the device has too little memory"
	program p <(echo 'KERNEL void far(GLOBAL int *x, ulong index) { x[index] = 7; }')
	ctl 'alloc x 4100M' 'alloc out 8' 'run p/far global=1 x 1073741825' 'copy x+4G out 8'
	holds out@i32 0 7
	ctl 'copy x out 8'
	holds out@i32 0 0
}
