#!/usr/bin/env bats
# load, save and @npy on files of arrays, and launches on typed buffers. NumPy makes and checks the files.
# bats file_tags=once

load suite

# Runs Python in $TMP.
numpy() {
	[[ -n ${PYTHON-} ]] || needs_numpy
	(cd "$TMP" && "$PYTHON" -c $'from numpy import *\n'"$1")
}

has_shape() {
	same "$(<"buffers/$1@shape")" "$2"
}

# tensors FILE HEADER BYTES: writes a .safetensors file.
tensors() {
	perl -e 'print pack("Q<", length $ARGV[0]), @ARGV' "$2" "$3" >"$TMP/$1"
}

# tensor NAME START END: one of u8, for a header.
tensor() {
	echo "\"$1\":{\"dtype\":\"U8\",\"shape\":[$(($3 - $2))],\"data_offsets\":[$2,$3]}"
}

# bats test_tags=each-memory
@test "load and save keep type and shape, whatever the order of dimensions and bytes" {
	numpy "a = random.default_rng(1).random((70, 50, 300)) * 100
arrays = [a, a.astype('>f4'), a.astype('>i2').T, a.T, a > 50, (a + 1j * a[::-1]).astype('>c8'), a[:0], array(a[0, 0, 0])]
for n, b in enumerate(arrays): save(f'a{n}.npy', b)"
	for n in {0..7}; do
		ctl "load x $TMP/a$n.npy" "save x $TMP/b$n.npy" "load host/x $TMP/a$n.npy"
		cmp host/x@npy "$TMP/b$n.npy"
	done
	has_shape x 'f64:()'
	numpy "for n in range(8):
	a, b = load(f'a{n}.npy'), load(f'b{n}.npy')
	assert a.dtype.newbyteorder('<') == b.dtype and array_equal(a, b), n"
}

# bats test_tags=each-memory
@test "type= converts, and a value that does not fit changes no buffer and no file" {
	numpy "a = arange(3e6).reshape(3, -1); save('good.npy', a); a[1, 7] = 1e39; a[2, 9] = 2e39; save('bad.npy', a)"
	for x in x ../host/x; do
		name=${x#../}
		echo 1 2 >buffers/$x@i32
		refused EINVAL 'bad.npy: 1e+39 at index 1,7 does not fit f32' ctl "load $name $TMP/bad.npy type=f32"
		holds $x@i32 1 2
		has_shape $x i32:2
		ctl "load $name $TMP/good.npy type=i32" "load $name $TMP/good.npy type=f32"
		refused EINVAL 'at index 1,7' ctl "load $name $TMP/bad.npy type=f32"
		has_shape $x f32:3x1000000
		ctl "save $name $TMP/out.npy type=i64"
		refused EINVAL 'out.npy: 65536 at index 0,65536 does not fit u16' ctl "save $name $TMP/out.npy type=u16"
		numpy "b = load('out.npy'); assert b.dtype == int64 and array_equal(b, load('good.npy'))"
	done
	refused EINVAL 'does not fit' ctl "load new $TMP/bad.npy type=f32"
	same "$(ls buffers) $(find "$TMP" -name '.xpufs*')" 'x '
}

@test "a buffer keeps its address when converted numbers replace as many" {
	numpy "save('a.npy', arange(4.))"
	ctl 'alloc x 16'
	before=$(grep ' x$' memory)
	ctl "load x $TMP/a.npy type=f32:2x2"
	same "$(grep ' x$' memory)" "$before"
	has_shape x f32:2x2
	holds x@f32 0 1 2 3
}

@test "other names, an offset, size= and format=raw are bytes" {
	numpy "save('a.npy', arange(4, dtype=int32))"
	cp "$TMP/a.npy" "$TMP/a.dat"
	ctl "load x $TMP/a.npy"
	for words in a.dat 'a.npy 0' 'a.npy format=raw' 'a.npy size=144'; do
		ctl "load x $TMP/$words"
		cmp buffers/x "$TMP/a.npy"
		has_shape x 144
	done
	ctl "load x $TMP/a.npy 132 size=8 type=i32" "load y $TMP/a.dat format=npy" "save y $TMP/b.npy format=raw"
	has_shape x i32:2
	holds x@i32 1 2
	cmp buffers/y "$TMP/b.npy"
	refused EINVAL 'go past the end' ctl "load x $TMP/a.npy 132 size=16"
	refused EINVAL 'it holds 4 numbers, not 6' ctl "load x $TMP/a.npy type=i32:2x3"
	refused EINVAL "no format 'numpy'; expected npy" ctl "load x $TMP/a.dat format=numpy"
	refused EINVAL "'name=a' means nothing" ctl "load x $TMP/a.npy name=a"
	refused EINVAL 'repeated or unknown' ctl "load x $TMP/a.npy typo=f32"
	refused EINVAL 'plain bytes only' ctl "save x $TMP/c 8 format=npy"
	ctl 'alloc z 4'
	refused EINVAL 'z is only bytes' ctl "save z $TMP/z.csv"
}

# bats test_tags=each-memory
@test "a file of several arrays is a directory of buffers" {
	numpy "savez_compressed('a.npz', **{'l.0.w': arange(6.).reshape(2, 3), 'deep/er/b': int8([1, 2, 3]), 'none': ones(0, float16), 'large': arange(3 << 20, dtype=int32)})"
	mkdir buffers/w
	echo other >buffers/w/other
	ctl "load w/ $TMP/a.npz"
	has_shape w/l.0.w f64:2x3
	holds w/deep/er/b@i8 1 2 3
	rm buffers/w/other
	ctl "save w/ $TMP/b.safetensors" "load host/new/v/ $TMP/b.safetensors" "save host/new/v/ $TMP/c.npz"
	numpy "a, c = load('a.npz'), load('c.npz')
assert sorted(a) == sorted(c) and all([a[k].dtype == c[k].dtype and array_equal(a[k], c[k]) for k in a])"
	ctl "load x $TMP/b.safetensors name=deep/er/b type=f32" "save x $TMP/d.npz name=y"
	numpy "assert load('d.npz')['y'].tolist() == [1, 2, 3]"
	refused EINVAL 'it holds 4 arrays: choose one with name=; it has l.0.w, large' ctl "load x $TMP/b.safetensors"
	refused ENOENT "no array 'b'; it has l.0.w, deep/er/b" ctl "load x $TMP/a.npz name=b"
	refused EINVAL 'saved as .safetensors or .npz' ctl "save w/ $TMP/e.npy"
}

@test "a directory gets all of its arrays or none" {
	numpy "savez('a.npz', a=arange(3), b=arange(300))"
	mkdir buffers/w
	echo 7 >buffers/w/a@u8
	refused EINVAL 'a.npz: b: 256 at index 256 does not fit u8' ctl "load w/ $TMP/a.npz type=u8"
	for name in ../b a/b /b b/ b@f32 '' "$(printf %0300d 0)"; do
		tensors bad.safetensors "{$(tensor a 0 1),$(tensor "$name" 1 2)}" xy
		run ! ctl "load w/ $TMP/bad.safetensors"
	done
	tensors below.safetensors "{$(tensor c 0 1),$(tensor a/b 1 2)}" xy
	refused EINVAL "'a' is a buffer already" ctl "load w/ $TMP/below.safetensors"
	numpy "savez('large.npz', a=zeros(1 << 20), b=zeros(4 << 20))"
	ctl 'set memory_limit 20M'
	refused ENOSPC '' ctl "load w/ $TMP/large.npz"
	same "$(echo buffers/* buffers/*/*)" 'buffers/w buffers/w/a'
	holds w/a@u8 7
}

@test "an index names the shards of a model" {
	tensors one.safetensors "{$(tensor a 0 1),$(tensor b 1 3)}" xyz
	tensors two.safetensors "{\"__metadata__\":{\"format\":\"pt\"},$(tensor c 0 1)}" w
	index=$TMP/m.safetensors.index.json
	echo '{"weight_map":{"a":"one.safetensors","c":"two.safetensors","b":"one.safetensors"}}' >"$index"
	ctl "load w/ $index" "load x $index name=c"
	same "$(cat buffers/w/{a,b,c} buffers/x)" xyzww
	echo '{"weight_map":{"a":"two.safetensors"}}' >"$index"
	refused EINVAL "two.safetensors does not have 'a'" ctl "load w/ $index"
	echo '{"weight_map":{"a":"../one.safetensors"}}' >"$index"
	refused EINVAL 'not in the same directory' ctl "load w/ $index"
	echo '{"weight_map":{"a":"three.safetensors"}}' >"$index"
	refused ENOENT three.safetensors ctl "load w/ $index"
}

@test "a header that lies, a bomb and a format that is not read change nothing" {
	echo kept >buffers/x
	numpy "import pickle, zipfile
savez_compressed('zeros.npz', a=zeros(1 << 20)); pickle.dump(ones(3), open('p.npy', 'wb'))
with zipfile.ZipFile('torch.npz', 'w') as z: z.writestr('model/data.pkl', 'x')
savez('sum.npz', a=ones(9)); b = bytearray(open('sum.npz', 'rb').read()); b[200] ^= 1; open('sum.npz', 'wb').write(b)
savez_compressed('bomb.npz', a=zeros(9)); b = bytearray(open('bomb.npz', 'rb').read())
at = b.index(b'PK\1\2') + 24; b[at:at + 4] = b'\0\0\0\xf0'; open('bomb.npz', 'wb').write(b)"
	tensors short.safetensors "{$(tensor a 0 99999999999)}" xy
	tensors shared.safetensors "{$(tensor a 0 2),$(tensor b 0 2)}" xy
	touch "$TMP/model.pt" "$TMP/a.h5"
	refused EFBIG 'more than the limit of 1073741824 bytes' ctl "load x $TMP/bomb.npz"
	refused EFBIG 'more than the limit' ctl "load x $TMP/zeros.npz limit=1M"
	while IFS='|' read -r file message; do
		refused EINVAL "$message" ctl "load x $TMP/$file"
	done <<-'END'
		sum.npz|a is damaged: CRC error
		short.safetensors|it is cut short
		shared.safetensors|its tensors overlap
		p.npy|it is a Python pickle
		torch.npz|it is a PyTorch checkpoint
		model.pt|it is a PyTorch checkpoint
		a.h5|it is an HDF5 file
		zeros.npz format=npy|it is a NumPy archive, not a NumPy array
	END
	refused EINVAL 'an HDF5 file is not written' ctl "save x $TMP/a.h5"
	same "$(<buffers/x)" kept
}

@test "a failed queue takes back the types and the directories' buffers that it loaded" {
	needs_pinning_beside_kernels
	program basic
	numpy "save('a.npy', float32([1, 2])); save('b.npy', arange(2.)); savez('c.npz', x=ones(2), new=ones(1))"
	for words in "x $TMP/a.npy" "x $TMP/b.npy type=f32" "x $TMP/b.npy type=f16" "buffers/ $TMP/c.npz"; do
		echo 5 6 >host/x@i32
		ctl 'alloc stuck 8' 'run basic/slow global=1 stuck 1'
		start_endless queues/q
		[[ $words != *f16 ]] || words="x $TMP/a.npy type=i32:2x1"
		echo "load host/${words#buffers/}" >queues/q
		ctl reset
		refused EIO reset cat queues/q
		same "$(ls host) $(<host/x@shape) $(xargs <host/x@i32)" 'x i32:2 5 6'
	done
}

# bats test_tags=each-memory
@test "@npy is the buffer as a file, to read, to seek in and to write" {
	ctl 'alloc a f32:2x3'
	seq 6 >buffers/a@f32
	same "$(stat -c %s buffers/a@npy)" 152
	cmp <(tail -c 8 buffers/a@npy) <(tail -c 8 buffers/a)
	numpy "assert load('$PWD/buffers/a@npy').tolist() == [[1, 2, 3], [4, 5, 6]]
a = arange(1e6).reshape(500, -1).T; save('a.npy', a)
with open('$PWD/buffers/b@npy', 'wb') as file: save(file, a)
assert array_equal(load('$PWD/buffers/b@npy'), a)"
	cp "$TMP/a.npy" host/c@npy
	cmp buffers/b host/c
	head -c 1000 "$TMP/a.npy" >"$TMP/short.npy"
	refused EINVAL 'a@npy: its header tells of 8000000 bytes' cp "$TMP/short.npy" buffers/a@npy
	refused EINVAL 'its header tells' cp "$TMP/short.npy" buffers/new@npy
	holds a@f32 1 2 3 4 5 6
	cp "$TMP/short.npy" buffers/file
	run ! mv buffers/file buffers/a@npy
	cp buffers/a@npy buffers/file
	mv buffers/file buffers/b@npy
	cp buffers/b@npy buffers/a@npy
	has_shape b f32:2x3
	same "$(echo buffers/*)" 'buffers/a buffers/b'
}

# bats test_tags=each-device
@test "a launch refuses an array of another type, unless it says any:" {
	program basic
	echo 1 2 >buffers/x@f64
	ctl 'alloc y 16'
	refused EINVAL 'x holds f64, and the kernel takes f32' launch basic/saxpy global=2 2 x y
	launch basic/saxpy global=2 2 ro:any:x y
	holds y@f32 0 3.75 0 0
	echo c64 >buffers/x@shape
	echo 'run basic/saxpy global=2 2 x y' >graphs/g
	ctl 'replay g' 'replay g'
	echo i32 >buffers/x@shape
	refused EINVAL 'x holds i32' ctl 'replay g'
}
