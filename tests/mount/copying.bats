#!/usr/bin/env bats
# Programs that have the kernel move the bytes: sendfile(), splice(), copy_file_range() and mmap().
# bats file_tags=once

load suite

# Runs Python with `fd` open on buffers/x, and a function that writes a command.
with_open_buffer() {
	python3 -c 'import errno, mmap, os, pathlib, sys
ctl = pathlib.Path("ctl").write_text
fd = os.open("buffers/x", os.O_RDWR)
exec(sys.argv[1])' "$1"
}

# copies_whole COMMAND...: given a file and a target, the command copies all of the file.
copies_whole() {
	seq 30000 >buffers/x@u32
	for file in status settings buffers/x@u32 buffers/x; do
		for target in buffers/y "$TMP/copy"; do
			"$@" $file "$target"
			cmp "$target" $file
			rm -f "$target" # which may have got a mode that forbids writing
		done
	done
}

@test "BusyBox, which copies with sendfile, gets all of a file that reports no size" {
	needs busybox
	copies_whole busybox cp
	copies_whole sh -c 'busybox cat "$0" | cat >"$1"'
}

@test "so does Python, which calls fstat first" {
	copies_whole python3 -c 'import shutil, sys; shutil.copyfile(*sys.argv[1:])'
}

@test "such a file reports no size while it is open, and afterwards" {
	seq 30000 >buffers/x@u32
	for file in status buffers/x@u32; do
		same "$(perl -e 'open my $f, "<", $ARGV[0]; print -s $f || 0, -s $ARGV[0] || 0, 0 + sysseek $f, 0, 2' $file)" 000
		same "$(stat -c %s $file)" 0
	done
	same "$(tail -n 1 buffers/x@u32)" 30000
}

# bats test_tags=each-memory
@test "sendfile from an open buffer never gives what it held before" {
	ctl 'alloc x 4'
	run -0 with_open_buffer 'for letter in b"ab":
    ctl(f"fill x u8:{letter}")
    try:
        os.sendfile(1, fd, 0, 4)
    except OSError as error:
        assert error.errno == errno.EINVAL
        os.write(1, os.pread(fd, 4, 0))'
	same "$output" aaaabbbb
}

# bats test_tags=each-memory
@test "copy_file_range within a buffer copies what it holds by then" {
	ctl 'alloc x 4'
	with_open_buffer 'for letter, offset in zip(b"ab", (4, 8)):
    ctl(f"fill x u8:{letter} 4")
    os.copy_file_range(fd, fd, 4, 0, offset)'
	same "$(<buffers/x)" bbbbaaaabbbb
	run -1 copy_into buffers/x buffers/x 2
	contains "$output" 'Invalid argument'
	same "$(<buffers/x)" bbbbaaaabbbb
}

@test "a private mapping of a buffer can be read" {
	random "$TMP/data" 300000
	cp "$TMP/data" buffers/x
	with_open_buffer 'sys.stdout.buffer.write(mmap.mmap(fd, 0, mmap.MAP_PRIVATE)[:])' | cmp - "$TMP/data"
}
