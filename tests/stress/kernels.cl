/* Its result depends on the order of launches, and on each byte's place. */
KERNEL void mix(GLOBAL const uchar *in, GLOBAL uchar *out, uint count, uint salt)
{
	if (ITEM < count)
		out[ITEM] = out[ITEM] * 31u + in[ITEM] + salt + (uint)ITEM;
}

KERNEL void add(GLOBAL uint *x, uint amount)
{
	x[0] += amount;
}

KERNEL void poke(GLOBAL uchar *x, uint offset)
{
	x[offset] += 1;
}

KERNEL void gather(GLOBAL const uint *x, GLOBAL uint *total)
{
	total[0] += x[0];
}

/* Holds the buffer for as long as `rounds` says, and leaves its first value alone. */
KERNEL void stall(GLOBAL volatile uint *x, uint rounds)
{
	for (uint i = 0; i < rounds; i++)
		x[1] = x[1] * 1664525u + 1013904223u;
}

KERNEL void endless(GLOBAL volatile uint *x)
{
	while (x[0] == 0)
		x[1] += 1;
}

KERNEL void wild(GLOBAL uint *x)
{
	x[(size_t)1 << 45] = 1;
}
