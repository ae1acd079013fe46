/* Takes spikes out: each sample becomes the median of itself and its two neighbours. */
kernel void despike(global const uchar *samples, global uchar *clean)
{
	size_t i = get_global_id(0), last = get_global_size(0) - 1;
	uchar before = samples[i ? i - 1 : 0], after = samples[min(i + 1, last)];

	clean[i] = clamp(samples[i], min(before, after), max(before, after));
}

kernel void count(global const uchar *samples, global uint *counts)
{
	atomic_inc(&counts[samples[get_global_id(0)]]);
}
