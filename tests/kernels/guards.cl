KERNEL void poke(GLOBAL uchar *x, int offset)
{
	x[offset] = 1;
}

KERNEL void copy(GLOBAL const uchar *from, GLOBAL uchar *to)
{
	to[ITEM] = from[ITEM];
}

KERNEL void remember(GLOBAL uchar *x, GLOBAL ulong *table)
{
	table[0] = (ulong)x;
}

KERNEL void follow(GLOBAL const ulong *table, int offset)
{
	((GLOBAL uchar *)table[0])[offset] = 1;
}
