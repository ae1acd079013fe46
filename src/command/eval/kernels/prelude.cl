/* What makes one text both OpenCL C and CUDA, and the arithmetic in which NumPy differs from C. */
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define ITEM ((int)threadIdx.x)
#define GROUP ((i64)blockIdx.x)
#define BARRIER __syncthreads()
#define HAS_DOUBLES
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define atomic_inc(counter) atomicAdd(counter, 1u)
#define atomic_add atomicAdd
#define UNROLLED _Pragma("unroll")
#define clz __clz
#define popcount __popc
#define HIGH_32 __umulhi
#define HIGH_64 __umul64hi
#else
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL kernel
#define FUNCTION static inline
#define GLOBAL global
#define LOCAL local
#define ITEM ((int)get_local_id(0))
#define GROUP ((i64)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLLED
#define HIGH_32 mul_hi
#define HIGH_64 mul_hi
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLES
#endif
#endif

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long i64;
typedef unsigned long u64;
typedef float f32;

#define F32_INFINITY as_float(0x7f800000u)
#define F32_NAN as_float(0x7fc00000u)
#define I64_MAX 0x7fffffffffffffffL
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

/* Divides a count by multiplying it. write_quotient() in pass.c finds the factor and the shift. */
#define QUOTIENT(count, factor, shift) (i64)(HIGH_64((u64)(count) * 2, (u64)(factor)) >> (int)(shift))

/* The floats of fewer than 32 bits have so many bits of exponent and of fraction. */
#define FORMAT_f16 5, 10, true
#define FORMAT_bf16 8, 7, true
#define FORMAT_e4m3 4, 3, false
#define FORMAT_e5m2 5, 2, true

FUNCTION f32 widen(u32 bits, int exponent, int fraction, bool has_infinity)
{
	u32 ones = (1u << (exponent + fraction)) - 1, magnitude = bits & ones;
	u32 infinity = ones >> fraction << fraction, bias = (1u << (exponent - 1)) - 1;
	f32 x = as_float((magnitude << (23 - fraction)) + ((127 - bias) << 23));

	if (exponent < 8 && !(magnitude >> fraction))
		x = magnitude * as_float((128 - bias - fraction) << 23);
	if (has_infinity ? magnitude >= infinity : magnitude == ones)
		x = magnitude == infinity ? F32_INFINITY : F32_NAN;
	return as_float(as_uint(x) | bits >> (exponent + fraction) << 31);
}

/* Rounds to the nearest, and ties to even. */
FUNCTION u32 narrow(f32 x, int exponent, int fraction, bool has_infinity)
{
	u32 ones = (1u << (exponent + fraction)) - 1, bias = (1u << (exponent - 1)) - 1;
	u32 limit = has_infinity ? ones >> fraction << fraction : ones;
	u32 magnitude = as_uint(x) & 0x7fffffffu, dropped = 23 - fraction;
	u32 bits = (magnitude - ((127 - bias) << 23) + (1u << (dropped - 1)) - 1 +
		    (magnitude >> dropped & 1)) >> dropped;

	if (exponent < 8 && magnitude < (128 - bias) << 23)
		bits = (u32)rint(fabs(x) * as_float((126 + bias + fraction) << 23));
	return (x != x ? ones : LESSER(bits, limit)) | as_uint(x) >> 31 << (exponent + fraction);
}

/* -1, 0 or 1, as the first is less than the second, equal to it or greater. */
FUNCTION i64 order_mixed(i64 a, u64 b)
{
	return a < 0 || (u64)a < b ? -1 : (u64)a > b;
}

#define INTEGER_FUNCTIONS(T, U)                                                                    \
	FUNCTION T floor_divide_##T(T a, T b)                                                      \
	{                                                                                          \
		if (!b || (b < 1 && b == (T)-1))                                                   \
			return b ? (T)(0 - (U)a) : 0;                                              \
		return a / b - (a % b && (a < 1) != (b < 1));                                      \
	}                                                                                          \
	FUNCTION T fmod_##T(T a, T b)                                                              \
	{                                                                                          \
		return !b || (b < 1 && b == (T)-1) ? 0 : a % b;                                    \
	}                                                                                          \
	FUNCTION T remainder_##T(T a, T b)                                                         \
	{                                                                                          \
		T rest = fmod_##T(a, b);                                                           \
		return rest && (rest < 1) != (b < 1) ? rest + b : rest;                            \
	}                                                                                          \
	FUNCTION T power_##T(T a, T b)                                                             \
	{                                                                                          \
		U result = 1, factor = a;                                                          \
		if (b && b < 1)                                                                    \
			return a == 1 || a == (T)-1 ? (b & 1 ? a : 1) : 0;                         \
		for (; b; b >>= 1, factor *= factor)                                               \
			result *= b & 1 ? factor : 1;                                              \
		return result;                                                                     \
	}

/* Narrower integers use those of 32 bits. */
INTEGER_FUNCTIONS(i32, u32)
INTEGER_FUNCTIONS(u32, u32)
INTEGER_FUNCTIONS(i64, u64)
INTEGER_FUNCTIONS(u64, u64)

#define FLOAT_FUNCTIONS(T)                                                                         \
	FUNCTION T remainder_##T(T a, T b)                                                         \
	{                                                                                          \
		T rest = fmod(a, b);                                                               \
		return rest == 0 ? copysign((T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;    \
	}                                                                                          \
	FUNCTION T floor_divide_##T(T a, T b)                                                      \
	{                                                                                          \
		T rest = fmod(a, b);                                                               \
		T near = (a - rest) / b - (T)(rest != 0 && (rest < 0) != (b < 0));                 \
		T whole = floor(near) + (T)(near - floor(near) > 0.5f);                            \
		return b == 0 ? a / b : near == 0 ? copysign((T)0, a / b) : whole;                 \
	}                                                                                          \
	/* C leaves open what a number that does not fit becomes. */                               \
	FUNCTION u64 truncate_##T(T a)                                                             \
	{                                                                                          \
		if (a >= 0 && a < 18446744073709551616.0f)                                         \
			return (u64)a;                                                             \
		return a < 0 && a > -9223372036854775808.0f ? (u64)(i64)a : (u64)1 << 63;          \
	}

FLOAT_FUNCTIONS(f32)

#ifdef HAS_DOUBLES
typedef double f64;
FLOAT_FUNCTIONS(f64)

/* Keeps in the last bit whether anything was lost, so that a further rounding comes out right. */
FUNCTION f32 round_to_odd(f64 a)
{
	f32 x = (f32)a;

	return x == a || a != a ? x : as_float((as_uint(x) - (fabs(x) > fabs(a))) | 1);
}
#endif
