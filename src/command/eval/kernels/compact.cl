/*
 * mark() packs a mask into words of 32 bits. Given the running sums of their counts, place() writes
 * where each true element is, as far as `out` has room. In both, neighbours go to neighbours.
 */
#ifdef FOR_mark
#define FLAG(index) flags[(index) + (index) / 32 * 4] /* The gaps spread the words over the banks. */

KERNEL void mark(GLOBAL u32 *words, i64 length PARAMETERS)
{
	LOCAL u8 flags[GROUP_SIZE * (BATCH + 4)];
	i64 first = GROUP * (GROUP_SIZE * BATCH);
	int count = LESSER(GROUP_SIZE * BATCH, length - first);
	u32 word = 0;

	for (int k = 0; k < BATCH; k++) {
		u32 at = ITEM + k * GROUP_SIZE;

		FLAG(at) = VALUE(first + LESSER(at, count - 1), 0) & (at < count);
	}
	BARRIER;
	for (u32 k = 0; k < BATCH; k++)
		word |= (u32)FLAG(ITEM * BATCH + k) << k;
	if (ITEM * BATCH < count)
		words[GROUP * GROUP_SIZE + ITEM] = word;
}
#endif

KERNEL void place(GLOBAL i64 *out, GLOBAL const u32 *words, GLOBAL const i64 *ends, i64 length,
		  i64 room)
{
	for (int k = 0; k < BATCH; k++) {
		i64 i = (GROUP * BATCH + k) * GROUP_SIZE + ITEM, word = LESSER(i, length - 1) >> 5;
		u32 later = words[word] >> (i & 31);
		i64 at = ends[word] - popcount(later);

		if (later & 1 && i < length && at < room)
			out[at] = i;
	}
}
