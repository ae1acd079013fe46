/* The source of the other files here; see the script `rebuild`. */

struct padded {
	char c;
	int i;
	float f;
	long long l;
};

struct large {
	int values[2000];
};

enum mode { QUIET, LOUD };

__device__ int counter = 5;
__constant__ float bias[2] = { 1, 2 };

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	if (i < n)
		y[i] += a * x[i];
}

__global__ void __launch_bounds__(64)
	by_value(padded p, float3 v, unsigned char b, mode m, float *__restrict__ out)
{
	out[0] = p.c + p.i + p.f + p.l;
	out[1] = v.x + v.y + v.z + b + m;
	out[2] = bias[1] + ++counter;
}

__global__ void pick(large table, int index, int *out)
{
	*out = table.values[index];
}

namespace math
{
template <class T, int N> __global__ void scale(T *x /* in, and out */, const T *unused)
{
	x[threadIdx.x] *= N;
}

template __global__ void scale<double, 3>(double *, const double *);
} // namespace math

__global__ void twice(int *whole)
{
	*whole *= 2;
}

__global__ void twice(float *real)
{
	*real *= 2;
}
