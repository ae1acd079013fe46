/*
 * A stable merge sort. sort_runs() leaves each row in sorted runs of `width` numbers, and
 * merge_runs() merges such runs in pairs. The places from which the numbers came move with them, if
 * `out_places` is given.
 */
#define TILE (GROUP_SIZE * BATCH)
#define STEP                                                                                       \
	GLOBAL STORED *out, GLOBAL const STORED *in, GLOBAL i64 *out_places,                       \
		GLOBAL const i64 *places, i64 rows, i64 length

/* NaN comes last. */
FUNCTION bool precedes(T a, T b)
{
	return a < b || (b != b && a == a);
}

/* A group's slots hold one run or several. Each number counts those of the other half that go first. */
KERNEL void sort_runs(STEP, int width PARAMETERS)
{
	LOCAL T numbers[TILE];
	LOCAL u16 origins[TILE];
	i64 runs = (length - 1) / width + 1, first_run = GROUP * (TILE / width);
	i64 row = first_run / runs, start = first_run % runs * width;
	int filled = (int)LESSER(width, length - start), shift = 31 - clz(width);
	int end = runs > 1 ? TILE : (int)LESSER(TILE >> shift, rows - row) << shift;
	T values[BATCH];
	int slots[BATCH], came_from[BATCH];

	for (int k = 0; k < BATCH; k++) {
		int slot = k * GROUP_SIZE + ITEM, at = slot & (width - 1);

		slots[k] = slot < end && at < filled ? slot : -1;
		if (slots[k] >= 0) {
			numbers[slot] = VALUE(row + (slot >> shift), start + at);
			origins[slot] = at;
		}
	}
	for (int half_size = 1; half_size < width; half_size *= 2) {
		BARRIER;
		for (int k = 0; k < BATCH; k++) {
			int slot = k * GROUP_SIZE + ITEM, other = (slot & -half_size) ^ half_size;
			int limit = LESSER(half_size, filled - (other & (width - 1))), ahead = 0;

			if (slots[k] < 0)
				continue;
			values[k] = numbers[slot];
			came_from[k] = origins[slot];
			for (int step = half_size; step; step /= 2) {
				T probe = numbers[other + LESSER(ahead + step, half_size) - 1];
				bool goes_first = other < slot ? !precedes(values[k], probe)
							       : precedes(probe, values[k]);

				ahead += ahead + step <= limit && goes_first ? step : 0;
			}
			slots[k] = (slot & ~half_size) + ahead;
		}
		BARRIER;
		for (int k = 0; k < BATCH; k++) {
			if (slots[k] >= 0) {
				numbers[slots[k]] = values[k];
				origins[slots[k]] = came_from[k];
			}
		}
	}
	BARRIER;
	for (int k = 0; k < BATCH; k++) {
		int slot = k * GROUP_SIZE + ITEM;
		i64 to = (row + (slot >> shift)) * length + start + (slot & (width - 1));

		if (slots[k] >= 0)
			out[to] = STORE(numbers[slot]);
		if (slots[k] >= 0 && out_places)
			out_places[to] = start + origins[slot];
	}
}

/* A work-item finds where its batch of the result starts in both runs. */
KERNEL void merge_runs(STEP, i64 width)
{
	i64 batches = (length - 1) / BATCH + 1, item = GROUP * GROUP_SIZE + ITEM;
	i64 base = item / batches * length, first = item % batches * BATCH;
	i64 start = first & ~(2 * width - 1), middle = LESSER(start + width, length);
	i64 end = LESSER(middle + width, length);

	if (item >= rows * batches)
		return;
	in += base;

	i64 left = first > start + end - middle ? first - (end - middle) : start;
	for (i64 limit = LESSER(first, middle); left < limit;) {
		i64 probe = (left + limit) / 2;

		if (precedes(LOAD(in[middle + first - probe - 1]), LOAD(in[probe])))
			limit = probe;
		else
			left = probe + 1;
	}

	i64 right = middle + first - left;
	for (i64 at = first; at < LESSER(first + BATCH, end); at++) {
		bool takes_right = left == middle ||
				   (right < end && precedes(LOAD(in[right]), LOAD(in[left])));
		i64 from = takes_right ? right++ : left++;

		out[base + at] = in[from];
		if (out_places)
			out_places[base + at] = places[base + from];
	}
}
