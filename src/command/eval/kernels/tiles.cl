/*
 * Does what map() does, where an array is read down its columns. A group takes a tile, strip by
 * strip, so that neighbouring work-items share lines of the cache both in reading and in writing.
 */
#define STRIP_BITS 3
#define ROW(k) (top + ((ITEM + (k) * GROUP_SIZE) >> strip_bits & ((1 << height_bits) - 1)))
#define COLUMN(k)                                                                                  \
	(left + ((ITEM + (k) * GROUP_SIZE) >> (strip_bits + height_bits) << strip_bits) +          \
	 ((ITEM + (k) * GROUP_SIZE) & ((1 << strip_bits) - 1)))
#define IS_INSIDE(k) (ROW(k) < rows && COLUMN(k) < columns)

KERNEL void tiles(GLOBAL STORED *out, i64 rows, i64 columns, i64 across, int width_bits,
		  int height_bits PARAMETERS)
{
	i64 top = GROUP / across << height_bits, left = GROUP % across << width_bits;
	int strip_bits = LESSER(width_bits, STRIP_BITS);
	T values[BATCH];

	if (!IS_INSIDE(0))
		return;
	for (int k = 0; k < BATCH; k++)
		values[k] = VALUE(IS_INSIDE(k) ? ROW(k) : ROW(0), IS_INSIDE(k) ? COLUMN(k) : COLUMN(0));
	for (int k = 0; k < BATCH; k++)
		if (IS_INSIDE(k))
			out[ROW(k) * columns + COLUMN(k)] = STORE(values[k]);
}
