/* What only OpenCL C has. */

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void group_sum(global const int *in, global int *out, local int *scratch)
{
	scratch[get_local_id(0)] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	if (get_local_id(0) == 0) {
		int sum = 0;

		for (int i = 0; i < 8; i++)
			sum += scratch[i];
		out[get_group_id(0)] = sum;
	}
}

kernel void scale(constant float *factors, global float *x)
{
	x[get_global_id(0)] *= factors[get_global_id(0)];
}

kernel void ids(global int *out)
{
	out[get_global_id(0) - get_global_offset(0)] = get_global_id(0);
}

kernel void sampled(read_only image2d_t picture, global float4 *out)
{
	out[0] = read_imagef(picture, (int2)(0, 0));
}

kernel void nameless(struct { int a; float b; } pair, global float *out)
{
	out[0] = pair.a + pair.b;
}
