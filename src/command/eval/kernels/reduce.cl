/*
 * Each of `rows` rows of `length` numbers is cut into `parts`, and `lanes` work-items share a part.
 * They lie `step` apart in their group, and `blocks` groups cover one part of every row. With more
 * than one part, `out` gets a partial result for each, and merge() goes on from those. The order of
 * the operations depends only on the shape.
 */
#ifdef BEATS
typedef struct {
	T value;
	i64 at;
} partial;

FUNCTION partial make_partial(T value, i64 at)
{
	partial made = { value, at };
	return made;
}

/* NaN beats every number, and of equals the first wins. */
FUNCTION partial combine(partial a, partial b)
{
	bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;

	if (a.value == b.value || (a_is_nan && b_is_nan))
		return a.at < b.at ? a : b;
	return a_is_nan || a.value BEATS b.value ? a : b;
}

/* The same, if `a` is known to come first. */
FUNCTION partial follow(partial a, partial b)
{
	bool stays = a.value != a.value | a.value == b.value | a.value BEATS b.value;

	return make_partial(stays ? a.value : b.value, stays ? a.at : b.at);
}
#else
typedef T partial;
#define make_partial(value, at) ((T)(value))
#define follow combine

FUNCTION partial combine(partial a, partial b)
{
	return COMBINE;
}
#endif

#define REDUCE(ELEMENT)                                                                            \
	LOCAL partial shared[GROUP_SIZE];                                                          \
	int lanes = 1 << lane_bits, step = 1 << step_bits, lane = ITEM >> step_bits & (lanes - 1); \
	i64 part = parts > 1 ? GROUP / blocks : 0;                                                 \
	i64 row = (GROUP - part * blocks) * (GROUP_SIZE >> lane_bits) +                            \
		  (ITEM >> (step_bits + lane_bits)) * step + (ITEM & (step - 1));                  \
	i64 start = part * lanes * DEPTH;                                                          \
	int count = row < rows ? LESSER(lanes * DEPTH, length - start) : 0, next = lane;           \
	partial a = make_partial(IDENTITY, I64_MAX);                                               \
	for (; next + (BATCH - 1) * lanes < count; next += BATCH * lanes) {                        \
		partial batch = ELEMENT(start + next);                                             \
		for (int k = 1; k < BATCH; k++)                                                    \
			batch = follow(batch, ELEMENT(start + next + k * lanes));                  \
		a = combine(a, batch);                                                             \
	}                                                                                          \
	if (next < count) {                                                                        \
		partial rest = ELEMENT(start + next);                                              \
		while ((next += lanes) < count)                                                    \
			rest = follow(rest, ELEMENT(start + next));                                \
		a = combine(a, rest);                                                              \
	}                                                                                          \
	shared[ITEM] = a;                                                                          \
	for (int apart = lanes / 2; apart; apart /= 2) {                                           \
		BARRIER;                                                                           \
		if (lane < apart)                                                                  \
			shared[ITEM] = a = combine(a, shared[ITEM + apart * step]);                \
	}                                                                                          \
	if (!lane && row < rows && parts > 1)                                                      \
		((GLOBAL partial *)out)[row * parts + part] = a;                                   \
	else if (!lane && row < rows)                                                              \
		((GLOBAL STORED *)out)[row] = STORE(FINISH);

#define SIZES i64 rows, i64 length, i64 parts, i64 blocks, i64 total, int lane_bits, int step_bits
#define NUMBER_AT(at) make_partial(VALUE(row, at), at)
#define PARTIAL_AT(at) ((GLOBAL const partial *)partials)[row * length + (at)]

KERNEL void reduce(GLOBAL u8 *out, SIZES PARAMETERS)
{
	REDUCE(NUMBER_AT)
}

KERNEL void merge(GLOBAL u8 *out, SIZES, GLOBAL const u8 *partials)
{
	REDUCE(PARTIAL_AT)
}
