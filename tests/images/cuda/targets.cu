// Tells what it was compiled for: 900 for sm_90, 1001 for sm_100f and 1002 for sm_100a.
#if defined(__CUDA_ARCH_SPECIFIC__)
#define TARGET (__CUDA_ARCH__ + 2)
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#define TARGET (__CUDA_ARCH__ + 1)
#elif defined(__CUDA_ARCH__)
#define TARGET __CUDA_ARCH__
#else
#define TARGET 1
#endif

__device__ char as_large_as_target[TARGET];

extern "C" __global__ void tell(int *out)
{
	*out = TARGET;
}
