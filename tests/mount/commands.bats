#!/usr/bin/env bats
# The commands of ctl.

load suite

@test "alloc makes a zeroed buffer in place of any other, and free removes it" {
	echo old >buffers/x
	ctl 'alloc x 1K'
	cmp buffers/x <(head -c 1024 /dev/zero)
	ctl 'free x'
	[[ ! -e buffers/x ]]
	refused ENOENT "free: there is no buffer 'x'" ctl 'free x'
	refused ENOENT "no directory 'job'" ctl 'alloc job/x 1'
	refused EINVAL 'text view' ctl 'alloc x@f32 4'
	refused EINVAL 'power of two' ctl 'alloc x 4 align=3'
}

@test "alloc keeps to align=, also when the buffer grows" {
	needs_addresses
	ctl 'alloc before 100' 'alloc x 100 align=64K'
	for size in 100 3M; do
		truncate -s $size buffers/x
		(($(awk '$3 == "x" { print $2 }' memory) % 65536 == 0))
	done
}

@test "fill repeats a value over any range" {
	ctl 'alloc x 16' 'fill x+4 i32:7 8'
	holds x@i32 0 7 7 0
	ctl 'fill x f32:1.5,2'
	holds x@f32 1.5 2 1.5 2
	ctl 'alloc x 1000' 'fill x+3 u8:9 990'
	same "$(uniq -c buffers/x@u8 | xargs)" "3 0 990 9 7 0"
	refused EINVAL 'multiples of' ctl 'fill x+1 i32:1 4'
	refused EINVAL 'past the end' ctl 'fill x+996 i32:1 8'
	refused EINVAL 'typed value' ctl 'fill x 1'
}

@test "copy moves any range, also over itself" {
	seq 1 6 >buffers/x@u8
	ctl 'alloc y 8' 'copy x y+1'
	holds y@u8 0 1 2 3 4 5 6 0
	ctl 'copy x x+2 4'
	holds x@u8 1 2 1 2 3 4
	ctl 'copy x+1 x'
	holds x@u8 2 1 2 3 4 4
	refused EINVAL 'go past the end of x' ctl 'copy y x'
}

# bats test_tags=once
@test "set changes what settings shows, and refuses what is out of range" {
	ctl 'set pool.device.size 3M'
	grep -x 'pool.device.size 3M' settings
	refused EINVAL "no setting 'colour'" ctl 'set colour blue'
	refused EINVAL 'expected 2 to 256' ctl 'set staging.count 0'
	refused EINVAL 'expected usm or svm' ctl 'set memory floppy'
}

@test "the kind of memory changes only while no buffer holds any" {
	other=$(field memory_kinds info | tr ' ' '\n' | grep -vx -m 1 "$MEMORY") || skip "only one kind"
	echo kept >buffers/x
	refused EBUSY 'remove them first' ctl "set memory $other"
	same "$(<buffers/x)" kept
	ctl 'free x' "set memory $other"
	echo again >buffers/x
	same "$(field kind memory) $(<buffers/x)" "$other again"
}

# bats test_tags=once
@test "a wrong command says what was expected" {
	refused EINVAL "line 1: 'allocate' is not a command; expected run, alloc" ctl 'allocate x 1'
	refused EINVAL 'expected alloc BUFFER SIZE' ctl 'alloc x'
	refused EINVAL "'4KB' is not a size" ctl 'alloc x 4KB'
	contains "$(<ctl)" 'copy FROM[+OFFSET] TO[+OFFSET] [SIZE]'
}
