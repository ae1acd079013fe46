/* Complex numbers. As with OpenCL's vectors, the operators work on each part by itself. */
#ifdef __CUDACC__
template <typename F> struct __align__(2 * sizeof(F)) parts {
	F x, y;

	parts() = default;
	__device__ parts(F both) : x(both), y(both) {}
	__device__ parts(F x, F y) : x(x), y(y) {}
	friend __device__ parts operator-(parts a) { return parts(-a.x, -a.y); }
	friend __device__ parts operator+(parts a, parts b) { return parts(a.x + b.x, a.y + b.y); }
	friend __device__ parts operator-(parts a, parts b) { return parts(a.x - b.x, a.y - b.y); }
	friend __device__ parts operator/(parts a, parts b) { return parts(a.x / b.x, a.y / b.y); }
};
#define PAIR_OF(F) parts<F>
#else
#define PAIR_OF(F) F##2
#endif

#define COMPLEX_FUNCTIONS(C, F)                                                                    \
	FUNCTION C complex_##F(F real, F imaginary)                                                \
	{                                                                                          \
		C z;                                                                               \
		z.x = real;                                                                        \
		z.y = imaginary;                                                                   \
		return z;                                                                          \
	}                                                                                          \
	FUNCTION C conj_##C(C a)                                                                   \
	{                                                                                          \
		return complex_##F(a.x, -a.y);                                                     \
	}                                                                                          \
	FUNCTION C multiply_##C(C a, C b)                                                          \
	{                                                                                          \
		return complex_##F(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                  \
	}                                                                                          \
	/* Smith's way, in which no square overflows. */                                           \
	FUNCTION C divide_##C(C a, C b)                                                            \
	{                                                                                          \
		if (b.x == 0 && b.y == 0)                                                          \
			return a / (F)0;                                                           \
		C unit = fabs(b.x) >= fabs(b.y) ? complex_##F(1, -b.y / b.x)                       \
						: complex_##F(b.x / b.y, -1);                      \
		return multiply_##C(a, unit) / multiply_##C(b, unit).x;                            \
	}                                                                                          \
	FUNCTION C exp_##C(C a)                                                                    \
	{                                                                                          \
		return complex_##F(exp(a.x) * cos(a.y), a.y == 0 ? a.y : exp(a.x) * sin(a.y));     \
	}                                                                                          \
	FUNCTION C log_##C(C a)                                                                    \
	{                                                                                          \
		return complex_##F(log(hypot(a.x, a.y)), atan2(a.y, a.x));                         \
	}                                                                                          \
	FUNCTION C sqrt_##C(C a)                                                                   \
	{                                                                                          \
		F larger = sqrt(hypot(a.x, a.y) / 2 + fabs(a.x) / 2);                              \
		F smaller = larger == 0 ? 0 : fabs(a.y) / (2 * larger);                            \
		return complex_##F(a.x < 0 ? smaller : larger,                                     \
				   copysign(a.x < 0 ? larger : smaller, a.y));                     \
	}                                                                                          \
	/* A small whole power is multiplied out, so that it is exact where it can be. */          \
	FUNCTION C power_##C(C a, C b)                                                             \
	{                                                                                          \
		C one = complex_##F(1, 0), result = one;                                           \
		if (b.y != 0 || b.x != floor(b.x) || fabs(b.x) >= 100)                             \
			return a.x == 0 && a.y == 0 && b.x > 0                                     \
				       ? (C)0                                                      \
				       : exp_##C(multiply_##C(log_##C(a), b));                     \
		for (int left = (int)fabs(b.x); left; left >>= 1, a = multiply_##C(a, a))          \
			result = left & 1 ? multiply_##C(result, a) : result;                      \
		return b.x < 0 ? divide_##C(one, result) : result;                                 \
	}

typedef PAIR_OF(float) c64;
COMPLEX_FUNCTIONS(c64, f32)
#ifdef HAS_DOUBLES
typedef PAIR_OF(double) c128;
COMPLEX_FUNCTIONS(c128, f64)
#endif
