#!/usr/bin/env bats
# The command eval. XPUFS_TEST_EXPRESSIONS="SEED COUNT" chooses the random expressions.
# bats file_tags=each-device

load eval

# bats test_tags=each-memory
@test "eval makes, overwrites and resizes its target, which may be an input" {
	seq 4 >buffers/x@f32
	ctl 'eval y = x * 2 + 1' 'eval x=x * 3 + 1'
	holds y@f32 3 5 7 9
	holds x@f32 4 7 10 13
	ctl 'eval y = y[1:] * 1 + 0' 'eval host/h = y * 2 + 0' 'eval y = `host/h` * 1 + 1'
	same "$(<buffers/y@shape)" f32:3
	holds y@f32 11 15 19
	seq 5000 >buffers/x@f32
	ctl 'eval x = x[::-1]'
	cmp buffers/x@f32 <(seq 5000 -1 1)
	ctl 'eval m = arange(10000, dtype=f32).reshape(100, 100)' 'eval m = m.T' 'eval m = m + m.T'
	cmp buffers/m@f32 <(for row in {0..99}; do seq $((101 * row)) 101 $((101 * (row + 99))); done)
	gives 'x[:0]' f32:0
	gives 'sum(x[:0])' 'f32:()' 0
	same "$(ls programs)" ''
}

# bats test_tags=once
@test "a mistake in an expression names its place, and changes nothing" {
	seq 4 >buffers/x@f32
	ctl 'alloc m u8:2x3' 'alloc bytes 8'
	while IFS='|' read -r text message; do
		refused EINVAL "$message" ctl "eval $text"
	done <<-'END'
		x = 2 * (x + m)|column 8, at '+ m)': the shapes 4 and 2x3 do not broadcast
		x = sum(m) + (x & 1)|column 13, at '& 1)': bitwise_and takes no f32
		x = m + 300|300 does not fit u8
		x = m ** -1|no negative powers
		x = x + * 2|expected a number or a name before '* 2'
		x = 0 < x < 1|expected brackets, as in (a < b) & (b < c), before '< 1'
		x = root(x)|'root' is not a function
		x = sum(m, axis=2)|an array of 2 dimensions has no axis 2
		x = sum(m, along=1)|expected sum(a, axis=, keepdims=)
		x = m[2]|axis 0 has size 2, and so no index 2
		x = m[x]|an index must be an integer, not f32
		x = x[i32(x)]|axis 0 has size 4, and so no index 4
		x = x[-2 * i8(x)]|axis 0 has size 4, and an index lies outside it
		x = x[u8(x) % 5]|no index 4
		x = m[:0][[0]]|axis 0 has size 0, and an index lies outside it
		x = m[x > 1]|the shapes 2x3 and 4 do not match
		x = m.shape[[0, 1]]|a shape is no array
		x = m[:x[0]]|expected a whole number
		x = m[[0, 1], [0, 1, 2]]|the shapes 2 and 3 do not broadcast
		x = 1 + outer(x, m) @ x|column 17, at '@ x': the shapes 4x6 and 4 do not multiply
		x = 1 + roll(x, 1, 2)|column 5, at 'roll(x, 1, 2)': an array of 1 dimension has no axis 2
		x = eye(3, rows=2)|expected eye(N, M=, k=, dtype=)
		x = concatenate([m, m.T])|the shapes 2x3 and 3x2 do not fit together
		x = norm(m, 2)|only along one axis
		x = dot(m, ones((2, 3, 2)))|no stack of matrices
		x = m.reshape(4, -1)|do not hold equally many
		x = max(x[:0])|an empty array has no max
		x = 1 // 0|division by zero
		x = bytes + 1|bytes has no type
		x = bincount(i64(m[0]) - 1)|a number is negative
		x = f32(x * 1j)|f32 has no imaginary part
		x = (x * 1j) < 1|less takes no c64
		x = max(x * 1j)|complex numbers have no max
		x = sort(x * 1j)|complex numbers have no order
		x = arange(2j)|expected plain real numbers
		x[0] = 1|expected eval BUFFER = EXPRESSION
		x += 1|expected eval BUFFER = EXPRESSION
	END
	refused ENOENT "column 5, at 'y': there is no buffer 'y'" ctl 'eval x = x + y'
	refused E2BIG 'at most 128 terms inside' ctl "eval x = $(printf '(%.0s' {1..500})"
	refused E2BIG 'at most 128 terms inside' ctl "eval x = x$(printf '.T%.0s' {1..500})"
	refused E2BIG 'at most 1024 terms' ctl "eval x = [$(printf '1,%.0s' {1..1024})]"
	refused E2BIG 'too many operations' ctl "eval x = x$(printf '.diff()%.0s' {1..60})"
	holds x@f32 1 2 3 4
}

# bats test_tags=once
@test "new names, numbers and sizes use the same kernel" {
	seq 4 >buffers/x@f32
	seq 3000 >'buffers/*);#@f32'
	echo 5 >buffers/one@f32
	ctl 'set profile on' 'eval a = x * 2 + 1' "eval b = '\`*);#\`' * 0.5 + 7" 'eval c = one * 3 + 1'
	same "$(tail -n 1 buffers/b@f32) $(<buffers/c@f32)" '1507 16'
	same "$(grep -o 'eval-[0-9a-f]*/map' profile | sort -u | wc -l)" 1
}

# bats test_tags=once
@test "what neither a check nor the result needs is not run" {
	echo 3 0 1 2 >buffers/x@i32
	ctl 'set profile on' 'eval y = cumsum(x)[x] + len(sort(x))'
	holds y@i64 10 7 7 8
	same "$(awk -F '[ /]+' '$NF ~ /scan|sort/ { print $NF, $2 }' profile)" 'scan 1'
}

# bats test_tags=once
@test "the same text follows its buffers, also after trim" {
	seq 2 >buffers/x@f32
	gives 'x * e + 1' f32:2 3.7182817 6.4365635
	echo 3 >buffers/e@f32
	gives 'x * e + 1' f32:2 4 7
	ctl trim
	gives 'x * e + 1' f32:2 4 7
	echo f32:2x1 >buffers/x@shape
	gives 'x * e + 1' f32:2x1 4 7
	rm buffers/x
	refused ENOENT "no buffer 'x'" ctl 'eval y = x * e + 1'
}

# bats test_tags=once
@test "eval works in queues and graphs" {
	seq 4 >buffers/x@f32
	echo 'eval x = x * {size(x)} + 1' >graphs/step
	printf '%s\n' 'replay step 2' 'eval y = x * 1 + 1' >queues/q
	cat queues/q
	holds y@f32 22 38 54 70

	echo 'eval x = x * 2 + 1' >graphs/grow
	echo 'eval done = any(x > 1000)' >>graphs/grow
	ctl 'replay grow 100 until=done@bool rounds=taken'
	holds taken@u64 4
}

# bats test_tags=once
@test "a queue that fails takes back what eval has made" {
	needs_pinning_beside_kernels
	seq 4 >buffers/x@f32
	program basic
	start_endless queues/q
	printf '%s\n' 'eval made = x * 2 + 1' 'eval host/made = x * 2 + 1' >queues/q
	ctl reset
	run -1 cat queues/q
	[[ ! -e buffers/made && ! -e host/made ]]
}

@test "a seed gives the same random numbers on every device" {
	# The first is from the published test of Philox4x32-10: 0x6627e8d5e169c58d.
	gives 'uniform(size=1, seed=0) == (0x6627e8d5e169c58d // 2048) / 2**53' bool:1 1
	needs_speed
	ctl 'eval u = uniform(-1, 3, 100000, f32, seed=1)' 'eval n = normal(5, 2, 100000, f32, seed=2)' \
		'eval d = normal(size=100000, seed=3)' 'eval i = integers(-3, 4, 100000, i8, seed=4)'
	same "$(cat buffers/{u,n,d,i} | cksum)" '1569614406 1700000'
	needs_numpy
	"$PYTHON" - <<-'END'
		import math, numpy
		u, n, d, i = (numpy.sort(numpy.load(f"buffers/{name}@npy")) for name in "undi")
		normal = numpy.vectorize(lambda x: (1 + math.erf(x / 2**0.5)) / 2)
		for shares in (u + 1) / 4, normal((n - 5) / 2), normal(d):
		    assert abs(shares - numpy.linspace(0, 1, len(u))).max() < 0.006
		assert abs(numpy.bincount(i + 3) / len(i) - 1 / 7).max() < 0.005
	END
}

# bats test_tags=once
@test "lines in a row share the memory of their steps, and give it back" {
	needs_speed
	mkdir contexts/own && cd contexts/own
	ctl 'eval x = arange(1M, dtype=f32)' 'eval y = cumsum(x)[::-1] + 1'
	peak=$(field peak memory)
	yes 'eval y = cumsum(x)[::-1] + 1' | head -n 50 >ctl
	(($(field peak memory) < peak + (1 << 20)))
	rm buffers/*
	same "$(field live memory)" 0
}

# bats test_tags=once
@test "random numbers with no seed differ each time" {
	ctl 'eval a = uniform(size=8)' 'eval b = uniform(size=8)'
	run -1 cmp buffers/a buffers/b
}

@test "integers of any two types are compared exactly" {
	echo -1 9223372036854775807 5 >buffers/i@i64
	echo 18446744073709551615 9223372036854775808 5 >buffers/u@u64
	gives '(i < u) + 2 * (u > i) + 4 * (u > -1) + 8 * (u8(u) < 256)' i64:3 15 15 12
}

@test "the small floats round as a file's conversion does" {
	needs_speed
	ctl 'eval x = arange(-448, 448, 1 / 1024) ** 3 / 448**2' "save x $TMP/x.npy"
	for type in f16 bf16 e4m3 e5m2; do
		ctl "eval got = $type(x)" "load expected $TMP/x.npy type=$type"
		cmp buffers/got buffers/expected
	done
}

@test "eval agrees with NumPy on long arrays and at the edges" {
	needs_speed
	against_numpy cases <<-'END'
		~2 sum(long) + sum(long[1:]**2)
		~32 mean(table, axis=0)
		~4 f32(cumsum(f64(long)))
		table.T + table.ravel()[:700]
		transpose(stack, (1, 0, 3, 2))[..., ::-1, :] + a.T
		long[1:].reshape(-1, 3).T
		long[1:].reshape(3, -1).T
		argmax(u8s[:, None] ^ u8s, axis=1) + argmin(f32s[:, None] * f32s[:700], axis=1)
		argsort(f32s)
		argsort(many_f32)
		~4 z * z[0] / (z[1] - 2.5j) * (1 + 2j)
		bincount(u16s, minlength=3)
		i8s // i8s[::-1] + i64s % i64s[::-1] + i32s ** (u8s % 5)
		f32s // f32s[::-1] + f16s % 3
		~8 exp(table) + log1p(table) + tanh(table) + table ** 1.5 + arctan2(table, 2)
		clip(arange(3, 40, 3).reshape(1, -1), 2**3, 61 // 2) * -2**2 + ones((2, 1), dtype=int8)
	END
}

# bats test_tags=once
@test "sorting agrees with NumPy on rows of each length, and for each kind of number" {
	needs_speed
	against_numpy cases <<-'END'
		sort(f32s.reshape(400, 5), axis=0)
		argsort(f32s.reshape(400, 5))
		argsort(long[:9001])
		sort(many_f64, axis=None)
		argsort(many_f16)
		argsort(many_bool)
		sort(many_i16)
		argsort(many_u64.T, axis=0)
		argsort(table[:, :0])
	END
}

# bats test_tags=once
@test "complex numbers agree with NumPy" {
	against_numpy cases <<-'END'
		where(z == z[0], -z, z + 1j - conj(z[0]) + real(z) * imag(z)) + i32s[:16]
		~8 sqrt(z) * exp(z) * log(z * 1e3) * (abs(z) + angle(z) + 4)
		~16 z ** 3 * z ** -2 * z ** (0.5 + 1j)
		~8 exp(-2j * pi * arange(8) / 8.0)
		^8 cumsum(z, axis=2) + mean(z) + prod(z, axis=0)
	END
}

@test "indices, masks and joins agree with NumPy" {
	needs_speed
	against_numpy cases <<-'END'
		stack[[2, 0], :, u8s[:3, None] % 37, 5] + v[argsort(v)][argmax(v)]
		f16s[u8s] + i8s[u16s % 2000]
		table[table > 0.9]
		flatnonzero(bools[:65]) + ones(shape(v))[shape(a)[0]]
		concatenate([a[:, :1], 2 * a, a[:, :0], u8s[:37, None]], axis=1)
	END
}

# bats test_tags=once
@test "an array may be its own table, and a number on the device may give a size" {
	echo 3 0 1 2 >buffers/x@i32
	ctl 'eval x = x[x]'
	holds x@i32 2 3 0 1
	gives 'x[x[3]:sum(x > 0)]' i32:2 3 0
	gives 'x[x > 5]' i32:0
	echo 7 0 6 1 >buffers/x@i32
	gives 'x[x > 5]' i32:2 7 6
	gives 'any(isnan(nanmax(x / 0 * 0))) & allclose(rand(2, 3).size, 6)' 'bool:()' 1
}

# bats test_tags=once
@test "a definition computes its argument once" {
	ctl 'eval x = isclose(0, uniform(size=1000), rtol=1)'
	gives 'all(x)' 'bool:()' 1
}

# bats test_tags=once
@test "statistics, and the functions that are made of others, agree with NumPy" {
	needs_speed
	against_numpy cases <<-'END'
		~64 std(table, axis=1, ddof=1, keepdims=True) + var(long + 1000) + var(z)
		~8 norm(a) + norm(a, 1, 0) + norm(v, inf) + f32(np.linalg.norm(u8s))
		median(f32s.reshape(-1, 4), axis=1) + median(u8s[1:])
		~8 nanmean(sqrt(a), axis=0) + nansum(sqrt(v))
		nanmin(f32s.reshape(-1, 2), axis=1) + nanmax(f16s.reshape(-1, 2), axis=1) + nanmax(i8s)
		isclose(u8s, u8s[::-1], atol=3) * 2 + isclose(f64s, f32s, 0.5) + count_nonzero(f32s)
		^8 dot(a, v) + dot(v, v) + dot(v[:37], v[1]) + outer(v[:37], v)[:, 3]
		tril(a, -1) + eye(len(a), a.shape[-1], 2, dtype=a.dtype) + full_like(a, a.ndim)
		linspace(-1, 0.3, 7) + linspace(0, 1, 7, False) + linspace(-4, 4, 7, dtype=int)
		roll(a, 3) + roll(a, -60, axis=1) + tile(flip(v[:25]), 2) + repeat(v[:10], 5).astype(float)
		diff(b, axis=0).flatten()[:3] * [1, 2.5, True] + zeros_like(v[:3]).copy() + array([[1], [2]])
	END
}

# bats test_tags=once
@test "a stencil of many slices fits in one expression" {
	needs_speed
	for shifts in {0,1,2}\ {0,1,2}\ {0,1,2}; do
		read -r i j k <<<"$shifts"
		sum+=" + stack[0, $((i % 2)), $j:$((j - 3)), $k:$((k - 3))] * 0.$i$j$k"
	done
	against_numpy cases <<<"1$sum"
}

@test "random expressions agree with NumPy" {
	# shellcheck disable=SC2086 # It is two words.
	against_numpy random ${XPUFS_TEST_EXPRESSIONS:-1 5}
}
