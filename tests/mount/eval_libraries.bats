#!/usr/bin/env bats
# What eval has libraries compute: matrix products and Fourier transforms.
# bats file_tags=once

load eval

needs_libraries() {
	[[ $(field backend info) != level-zero ]] || skip "Level Zero has no such libraries"
	! is_oclgrind || skip "a simulator is too slow for these libraries"
}

# bats test_tags=each-memory
@test "products and transforms work on every kind of buffer, and in place" {
	seq 6 >buffers/a@f32
	echo f32:2x3 >buffers/a@shape
	if [[ $(field backend info) == level-zero ]]; then
		refused EINVAL "use the GPU's OpenCL device" ctl 'eval r = a @ a.T'
		refused EINVAL "use the GPU's OpenCL device" ctl 'eval r = fft(a)'
		gives 'a @ a[0]' f32:2 14 32
		return
	fi
	needs_libraries
	ctl 'alloc result f32:2x2' 'fill result f32:nan' 'eval host/a = a'
	gives 'a @ `host/a`.T' f32:2x2 14 32 32 77
	gives 'result @ result' f32:2x2 1220 2912 2912 6953
	ctl 'eval host/r = fft(ravel(a)[:4])' 'eval z = `host/r`' 'eval z = ifft(z)'
	same "$(od -An -f host/r | xargs)" '10 0 -2 2 -2 0 -2 -2'
	same "$(od -An -f buffers/z | xargs)" '1 0 2 0 3 0 4 0'
}

@test "they work in queues and graphs, show in the profile, and outlast trim and reset" {
	needs_libraries
	for end in trim reset; do
		echo 1 1 1 0 >buffers/m@f32
		echo f32:2x2 >buffers/m@shape
		echo 'eval p = p @ m' >graphs/step
		printf '%s\n' 'eval p = m' 'replay step 9' >queues/q
		cat queues/q
		holds p@f32 89 55 55 34
		ctl "$end"
	done
	ctl 'set profile on' 'alloc m f32:2x2' 'eval m = np.fft.fft(m @ m)'
	same "$(grep -o 'eval/[a-z]*' profile | sort | xargs)" 'eval/fft eval/matmul'
}

@test "more sizes than there are plans kept all give their own result" {
	needs_libraries
	for terms in {2..40} 2; do
		echo "eval s = s + (ones((2, $terms), f32) @ ones(($terms, 2), f32))[0, 0]"
	done >"$TMP/lines"
	ctl 'alloc s f32:()'
	cat "$TMP/lines" >ctl
	holds s@f32 821
}

@test "a library that is missing is named with its package, and nothing changes" {
	needs_libraries
	mkdir "$TMP/libraries"
	if [[ $(field backend info) == cuda ]]; then
		package=libcublas
		XPUFS_CUDA_TOOLKIT=$TMP/libraries start_mount "$TMP/own" "device=$DEVICE"
	else
		package=libclblast1
		echo 'not a library' >"$TMP/libraries/libclblast.so.1"
		LD_LIBRARY_PATH=$TMP/libraries:${LD_LIBRARY_PATH-} start_mount "$TMP/own" "device=$DEVICE"
	fi
	cd "$TMP/own/$DEVICE"
	ctl 'alloc m f32:2x2' 'fill m f32:3'
	refused ELIBACC "$package" ctl 'eval m = m @ m'
	holds m@f32 3 3 3 3
	cd /
	end_mount "$TMP/own"
}

@test "mistakes in products and transforms are named" {
	needs_libraries
	ctl 'alloc m f32:2x3' 'alloc z c64:2x2x2x2'
	while IFS='|' read -r text message; do
		refused EINVAL "$message" ctl "eval r = $text"
	done <<-'END'
		m @ m|column 3, at '@ m': the shapes 2x3 and 2x3 do not multiply
		2 @ m|takes no single numbers
		z @ zeros((3, 2, 2))|the shapes 2x2 and 3 do not broadcast
		fftn(z)|expected one to 3 of the array's 4 axes
		fft2(m[0])|expected one to 3 of the array's 1 axes
		fft2(m, 4)|a size for each or for none
		fft(m, 0)|at least one point along axis 1
		irfft(m[:, :1])|at least one point along axis 1
		rfft(z)|rfft takes real numbers
		rfft2(m, axes=(1, 0))|in ascending order
	END
}

@test "products agree with NumPy" {
	needs_libraries
	against_numpy cases <<-'END'
		^8 a @ b
		^8 a.T @ a
		^8 stack @ b
		^8 b.T @ transpose(stack, (0, 1, 3, 2))
		^8 stack[:, :1] @ transpose(stack[0], (0, 2, 1))
		^8 stack @ v
		^8 v @ b
		^2 f16(a) @ f16(b)
		floor(4 * long[1:].reshape(2, 3, -1)) @ floor(4 * long[1:100001].reshape(-1, 2))
		i8s.reshape(40, 50) @ i8s.reshape(50, 40)
		bools.reshape(1000, 2) @ bools[:6].reshape(2, 3)
		a[:, :0] @ b[:0]
	END
}

# bats test_tags=each-device
@test "a product with millions of terms stays accurate" {
	needs_libraries
	ctl 'eval p = uniform(size=(2000003, 2), dtype=f32, seed=1)'
	gives 'allclose(p.T @ p, sum(f64(p)[:, None] * p[..., None], axis=0), rtol=2e-6)' 'bool:()' 1
}

@test "products of doubles and of complex numbers agree with NumPy" {
	needs_libraries
	[[ $(field kind info) == gpu || ${XPUFS_TEST_SCOPE-} == all ]] || skip "CLBlast takes long to build each type on a CPU"
	against_numpy cases <<-'END'
		^8 f64(a) @ b
		^8 z @ conj(transpose(z, (0, 2, 1)))
		^8 c128(z[0]) @ z[1].T
	END
}

@test "transforms agree with NumPy" {
	needs_libraries
	against_numpy cases <<-'END'
		^8 fft(z, 21, 0)
		^8 ifftn(z)
		^8 fftn(z, axes=(2, 0))
		^8 rfft2(a, (40, 13))
		^8 irfft(z, 31)
		^8 irfft2(z)
		^8 irfft(rfft(v) * rfft(v))
		^8 ifft(i16s)
		^16 fft(long)
		^8 rfft2(a[:, :1])
		^8 fft(z[:0])
	END
}
