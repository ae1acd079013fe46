KERNEL void saxpy(float a, GLOBAL const float *x, GLOBAL float *y)
{
	y[ITEM] += a * x[ITEM];
}

KERNEL void add(GLOBAL int *x, int amount)
{
	x[ITEM] += amount;
}

KERNEL void bounded(GLOBAL int *x, uint count)
{
	if (ITEM < count)
		x[ITEM] += 1;
}

#if defined(__CUDACC__) || defined(cl_khr_fp64)
KERNEL void scalars(uchar byte, int whole, float single, double wide, GLOBAL double *out)
{
	out[0] = byte;
	out[1] = whole;
	out[2] = single;
	out[3] = wide;
}
#endif

KERNEL void is_null(GLOBAL const int *maybe, GLOBAL int *out)
{
	out[0] = !maybe;
}

KERNEL void shape(GLOBAL int *out)
{
	/* No loop: PoCL 7.1 cannot run a kernel that asks with a variable. */
	out[0] = get_num_groups(0);
	out[1] = get_num_groups(1);
	out[2] = get_num_groups(2);
	out[3] = get_local_size(0);
	out[4] = get_local_size(1);
	out[5] = get_local_size(2);
}

KERNEL void say(int number)
{
	printf("item %d says %d\n", (int)ITEM, number);
}

/* Takes as long as `rounds` says, and then adds 1. */
KERNEL void slow(GLOBAL volatile uint *x, uint rounds)
{
	for (uint i = 0; i < rounds; i++)
		x[1] = x[1] * 1664525u + 1013904223u;
	x[0] += 1;
}

KERNEL void endless(GLOBAL volatile int *x)
{
	while (x[0] == 0)
		x[1] += 1;
}

KERNEL void wild(GLOBAL int *x)
{
	x[(size_t)1 << 45] = 1;
}

/* Its result depends on the order of launches. */
KERNEL void mix(GLOBAL const uint *in, GLOBAL uint *out, uint salt)
{
	out[ITEM] = out[ITEM] * 31u + in[ITEM] + salt;
}
