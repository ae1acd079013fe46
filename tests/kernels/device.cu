/* What only CUDA has. */
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>

__device__ int counter = 5;
__constant__ float weights[3] = { 1, 2, 3 };

extern "C" __global__ void plain(uint8_t small, const int32_t *in, int32_t *out)
{
	*out = *in + small;
}

__global__ void bump(float *out)
{
	*out = ++counter + weights[2];
}

template <class T, int N> __global__ void scale(T *x)
{
	x[threadIdx.x] *= N;
}

__global__ void halves(__half h, float *out)
{
	*out = __half2float(h);
}

__global__ void reverse(int *x, int count)
{
	extern __shared__ int scratch[];

	for (int i = threadIdx.x; i < count; i += blockDim.x)
		scratch[i] = x[i];
	__syncthreads();
	for (int i = threadIdx.x; i < count; i += blockDim.x)
		x[i] = scratch[count - 1 - i];
}
