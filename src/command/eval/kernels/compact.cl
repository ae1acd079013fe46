/*
 * Each work-item looks at BATCH neighbours of a mask. With no `ends` it counts those that are true.
 * Given the running sums of those counts, it writes their places, as far as `out` has room.
 */
KERNEL void compact(GLOBAL i64 *out, GLOBAL const i64 *ends, i64 length, i64 room PARAMETERS)
{
	i64 part = GROUP * GROUP_SIZE + ITEM, first = part * BATCH;
	u32 found = 0;

	if (first >= length)
		return;
	for (int k = 0; k < BATCH; k++)
		found |= (u32)(VALUE(LESSER(first + k, length - 1), 0) & (first + k < length)) << k;
	if (!ends) {
		out[part] = popcount(found);
		return;
	}
	for (i64 at = part ? ends[part - 1] : 0; found && at < room; found &= found - 1)
		out[at++] = first + popcount(~found & (found - 1));
}
