#!/usr/bin/env bats
# Ordinary tools on text views.
# bats file_tags=once

load suite

copy_file() {
	node -e 'require("fs").copyFileSync(...process.argv.slice(1))' "$@"
}

@test "cp converts between any two names of one buffer" {
	for folder in buffers host; do
		seq 100000 >$folder/x@f32
		cp $folder/x@f32 $folder/x@i64
		cmp $folder/x@i64 <(seq 100000)
		cp $folder/x@i64 $folder/x
		cmp $folder/x <(seq 100000)
		cp -f $folder/x $folder/x@i32
		cmp $folder/x@i32 <(seq 100000)
	done
}

@test "so do a redirection into a view, Python and Node.js" {
	needs node
	seq 4 >buffers/x@f32
	cat buffers/x@f32 >buffers/x@f64
	holds x@f64 1 2 3 4
	dash -c 'sort -r <buffers/x@f64 >buffers/x@u8'
	holds x@u8 4 3 2 1
	python3 -c 'import shutil; shutil.copyfile("buffers/x@u8", "buffers/x@i16")'
	holds x@i16 4 3 2 1
	copy_file buffers/x@i16 buffers/x@i32
	holds x@i32 4 3 2 1
}

@test "a conversion in place that fails loses nothing" {
	echo 1 300 2 >buffers/x@i32
	refused EINVAL '300 does not fit u8' cp buffers/x@i32 buffers/x@u8
	refused EINVAL 'not a whole number of f64' bash -c 'cat buffers/x@f64 >buffers/x@i8'
	holds x@i32 1 300 2
}

# bats test_tags=each-device
@test "a reader that was open sees what has replaced the buffer" {
	seq 4 >buffers/x@u8
	exec 7<buffers/x@i8 8<buffers/x@i8
	: >buffers/x@u8
	same "$(cat <&7)" ''
	exec 9>buffers/x@u8
	printf '\5' >>buffers/x
	same "$(cat <&8)" 5
	exec 7<&- 8<&- 9>&-
}

@test "mv between two names of one buffer is refused" {
	seq 4 >buffers/x@i32
	for pair in 'x x@f32' 'x@i32 x' 'x@i32 x@f64'; do
		refused EBUSY 'are one buffer' mv "buffers/${pair% *}" "buffers/${pair#* }"
		holds x@i32 1 2 3 4
	done
}

@test "sed -i and mv convert text, and bad text loses nothing" {
	for folder in buffers host; do
		seq 300000 >$folder/x@i32
		sed -i 's/^2$/-2/' $folder/x@i32
		run ! sed -i 's/^299999$/many/' $folder/x@i32
		contains "$(<error)" "x@i32: line 299999: 'many' is not a number"
		cmp $folder/x@i32 <(seq 300000 | sed 's/^2$/-2/')
		same "$(ls $folder)" x
	done
	printf '5 6.5' >buffers/text
	run ! mv buffers/text buffers/y@i32
	contains "$(<error)" 'not a whole number'
	same "$(echo buffers/*)" 'buffers/text buffers/x'
	mv buffers/text buffers/y@f32
	same "$(echo buffers/*)" 'buffers/x buffers/y'
	holds y@f32 5 6.5
}

# bats test_tags=each-device
@test "a write that does not truncate keeps the values that it does not reach" {
	seq 4 >buffers/x@i32
	echo 9 8 | dd of=buffers/x@i32 conv=notrunc status=none
	holds x@i32 9 8 3 4
	refused EINVAL 'not a number' bash -c 'echo 1 1 1 1 1 x | dd of=buffers/x@i32 bs=2 conv=notrunc'
	holds x@i32 9 8 3 4
	python3 -c 'with open("buffers/x@i32", "r+") as view:
    text = view.read()
    view.seek(0)
    view.write(text[2:-1])
    view.truncate()'
	holds x@i32 8 3 4
	exec 7<>buffers/x@i32
	echo 1 >&7
	echo 5 >>buffers/x@i32
	run ! bash -c 'echo x >&7'
	exec 7>&-
	holds x@i32 8 3 4 5
}

@test "a write out of order is refused, and loses nothing" {
	seq 4 >buffers/x@i32
	refused EINVAL 'offset 2 is not the next' bash -c 'echo 9 | dd of=buffers/x@i32 bs=1 seek=2 conv=notrunc'
	refused EINVAL 'offset 0 is not the next' perl -e 'open my $f, ">", q(buffers/x@i32);
		syswrite $f, "1\n"; sysseek $f, 0, 0; syswrite $f, "2\n" or die $!'
	holds x@i32 1 2 3 4
}

@test "the same text gives the same numbers however it is cut" {
	python3 "$BATS_TEST_DIRNAME/cut_writes.py" 1 "${XPUFS_TEST_ROUNDS:-600}"
}

@test "tar, rsync and Node.js's copyFile get the text" {
	needs node rsync
	for count in 4 200000; do
		seq $count >buffers/x@i32
		tar -C buffers -cf "$TMP/archive" x@i32
		tar -xOf "$TMP/archive" | cmp - <(seq $count)
		rsync buffers/x@i32 "$TMP/synced"
		cmp "$TMP/synced" <(seq $count)
		copy_file buffers/x@i32 "$TMP/copied"
		cmp "$TMP/copied" <(seq $count)
	done
}

@test "looking at a view waits for no kernel" {
	needs node
	program basic
	start_endless queues/q
	same "$(timeout 60 stat -c %s buffers/stuck@i32)" 0
	same "$(timeout 60 node -p 'require("fs").statSync("buffers/stuck@i32").size')" 0
}

@test "cp from a buffer's mapped memory to the buffer itself is refused, and to another one works" {
	seq 3 >host/x@i32
	seq 4 6 >host/y@i32
	cat map/y >/dev/null
	refused EBUSY 'reading it through map/' cp map/x host/x
	same "$(xargs <host/x@i32)" '1 2 3'
	cp map/x host/y
	same "$(head -n 3 host/y@i32 | xargs)" '1 2 3'
}
