typedef float real;
typedef real alias;
typedef unsigned char byte;
typedef int3 point;
enum mode { QUIET, LOUD = 7 };

typedef struct {
	char c;
	int i;
	float f;
	long l;
} padded;

struct nested {
	short s;
	float4 v;
	padded p;
};

struct holder {
	int count;
	ulong address;
};

KERNEL void named(alias a, byte b, enum mode m, GLOBAL real *out)
{
	out[0] = a;
	out[1] = b;
	out[2] = m;
}

KERNEL void vectors(char before, point p, float3 f, uchar2 u, GLOBAL float *out)
{
	out[0] = before;
	out[1] = 100 * p.x + 10 * p.y + p.z;
	out[2] = f.x + f.y + f.z;
	out[3] = u.x - u.y;
}

KERNEL void by_value(padded a, struct nested b, GLOBAL float *out)
{
	out[0] = a.c + a.i + a.f + a.l;
	out[1] = b.s + b.v.x + b.v.w;
	out[2] = b.p.c + b.p.l;
}

KERNEL void through_struct(struct holder h)
{
	((GLOBAL int *)h.address)[ITEM] = h.count;
}

KERNEL void keep_address(GLOBAL ulong *table, GLOBAL int *target)
{
	table[0] = (ulong)target;
}

KERNEL void through_table(GLOBAL const ulong *table)
{
	((GLOBAL int *)table[0])[ITEM] += 5;
}
