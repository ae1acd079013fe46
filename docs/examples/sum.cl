/* Each group leaves the sum of its share in `sums`. A group's size must be a power of two. */
kernel void sum(global const long *numbers, ulong count, global long *sums, local long *partial)
{
	size_t me = get_local_id(0);

	partial[me] = 0;
	for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
		partial[me] += numbers[i];

	for (size_t left = get_local_size(0) / 2; left; left /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (me < left)
			partial[me] += partial[me + left];
	}
	if (!me)
		sums[get_group_id(0)] = partial[0];
}
