// The two halves of a program.
#ifdef LIBRARY
__device__ int triple(int x)
{
	return 3 * x;
}
#else
extern __device__ int triple(int x);

extern "C" __global__ void use(int *x)
{
	*x = triple(*x);
}
#endif
