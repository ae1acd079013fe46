/*
 * One step of a radix sort, by the digit of 8 bits at `shift`. A group has one tile of a row.
 * count_digits() counts each tile's digits, and the running sums of those counts, digit by digit,
 * tell scatter() where the tile's numbers go.
 */
#define TILE (GROUP_SIZE * BATCH)
#define DIGITS 256
#define SIGN ((WORD)1 << (8 * sizeof(BITS) - 1))

/* A team ranks its numbers in step. PEERS() has a bit for each member that has the same digit. */
#ifdef __CUDACC__
#undef KERNEL /* With more registers, only one group would fit in a compute unit. */
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE, 2)
#define TEAM 32
#define TEAM_BARRIER __syncwarp()

FUNCTION u32 PEERS(u32 digit)
{
	u32 others = 0;

	UNROLLED for (int bit = 0; bit < 8; bit++) {
		int is_set = (int)(digit << (31 - bit)) >> 31;

		others |= __ballot_sync(~0u, is_set) ^ is_set;
	}
	return ~others;
}
#else
#define TEAM 1
#define TEAM_BARRIER
#define PEERS(digit) 1u
#endif
#define TEAMS (GROUP_SIZE / TEAM)

/* LAST fills up a tile, and stays behind all of its numbers. NaN comes last, and the zeros are equal. */
#if defined(LARGEST_FLOAT)
#define LAST (SIGN - 1)
#define KEY(x) (((x) & LAST) > LARGEST_FLOAT ? ~(WORD)0 : (x) > SIGN ? ~(x) : (x) | SIGN)
#elif defined(IS_SIGNED)
#define LAST (SIGN - 1)
#define KEY(x) ((x) ^ SIGN)
#elif defined(IS_BOOL)
#define LAST 1
#define KEY(x) ((x) != 0)
#else
#define LAST (SIGN - 1 + SIGN)
#define KEY(x) (x)
#endif
#define DIGIT(x) ((u32)(KEY(x) >> shift) % DIGITS)

#define FIND_TILE                                                                                  \
	u32 tiles = (u32)((length - 1) / TILE + 1), tile = (u32)GROUP % tiles;                     \
	i64 row = (u32)GROUP / tiles, first = row * length + (i64)tile * TILE;                     \
	int filled = (int)LESSER(TILE, length - (i64)tile * TILE)
#define EACH_DIGIT (int digit = ITEM; digit < DIGITS; digit += GROUP_SIZE)
#define EACH_NUMBER (int k = 0; k < BATCH; k++)

KERNEL void count_digits(GLOBAL u32 *counts, GLOBAL const BITS *in, i64 length, int shift)
{
	LOCAL u32 totals[DIGITS];
	WORD numbers[BATCH];
	FIND_TILE;

	UNROLLED for EACH_NUMBER
		numbers[k] = in[first + LESSER(k * GROUP_SIZE + ITEM, filled - 1)];
	for EACH_DIGIT
		totals[digit] = 0;
	BARRIER;
	UNROLLED for EACH_NUMBER
		if (k * GROUP_SIZE + ITEM < filled)
			atomic_inc(&totals[DIGIT(numbers[k])]);
	BARRIER;
	for EACH_DIGIT
		counts[(row * DIGITS + digit) * tiles + tile] = totals[digit];
}

/* It sorts the tile in local memory first, so that neighbours write to neighbouring addresses. */
KERNEL void scatter(GLOBAL BITS *out, GLOBAL const BITS *in, GLOBAL u32 *out_places,
		    GLOBAL const u32 *places, i64 rows, i64 length, int shift, GLOBAL const u32 *ends)
{
	LOCAL WORD sorted[TILE];
	LOCAL u16 counters[TEAMS][DIGITS];
	LOCAL u32 totals[DIGITS], block_totals[DIGITS / 16], offsets[DIGITS];
	int team = ITEM / TEAM, lane = ITEM % TEAM, own = team * TEAM * BATCH + lane;
	WORD numbers[BATCH];
	u32 slots[BATCH];
	FIND_TILE;

	UNROLLED for EACH_NUMBER
		numbers[k] = own + k * TEAM < filled ? in[first + own + k * TEAM] : LAST;
	for EACH_DIGIT
		offsets[digit] = digit || tile ? ends[(row * DIGITS + digit) * tiles + tile - 1] : 0;
	for (int digit = lane; digit < DIGITS; digit += TEAM)
		counters[team][digit] = 0;
	TEAM_BARRIER;
	UNROLLED for EACH_NUMBER {
		u32 digit = DIGIT(numbers[k]), peers = PEERS(digit);

		slots[k] = counters[team][digit] + popcount(peers & ((1u << lane) - 1));
		TEAM_BARRIER;
		if (peers >> lane == 1)
			counters[team][digit] = slots[k] + 1;
		TEAM_BARRIER;
		slots[k] |= digit << 16;
	}
	BARRIER;

	/* Each counter becomes the slot of its team's first number with that digit. */
	for EACH_DIGIT {
		u32 sum = 0;

		for (int each = 0; each < TEAMS; each++)
			sum += counters[each][digit];
		totals[digit] = sum;
	}
	BARRIER;
	for (int block = ITEM; block < DIGITS / 16; block += GROUP_SIZE) {
		u32 sum = 0;

		for (int digit = block * 16; digit < block * 16 + 16; digit++) {
			u32 total = totals[digit];

			totals[digit] = sum;
			sum += total;
		}
		block_totals[block] = sum;
	}
	BARRIER;
	for EACH_DIGIT {
		u32 start = totals[digit];

		for (int block = 0; block < digit / 16; block++)
			start += block_totals[block];
		offsets[digit] -= start;
		for (int each = 0; each < TEAMS; each++) {
			u32 count = counters[each][digit];

			counters[each][digit] = start;
			start += count;
		}
	}
	BARRIER;
	UNROLLED for EACH_NUMBER {
		slots[k] = (slots[k] & 0xffff) + counters[team][slots[k] >> 16];
		sorted[slots[k]] = numbers[k];
	}
	BARRIER;

	/* From here on `numbers` has where each slot goes. */
	UNROLLED for EACH_NUMBER {
		int slot = k * GROUP_SIZE + ITEM;
		WORD number = sorted[slot];

		numbers[k] = offsets[DIGIT(number)] + (u32)slot;
		if (slot < filled)
			out[row * length + numbers[k]] = (BITS)number;
	}
#ifdef WITH_PLACES
	BARRIER;
	UNROLLED for EACH_NUMBER
		if (own + k * TEAM < filled)
			sorted[slots[k]] = places ? places[first + own + k * TEAM]
						  : tile * TILE + own + k * TEAM;
	BARRIER;
	UNROLLED for EACH_NUMBER
		if (k * GROUP_SIZE + ITEM < filled)
			out_places[row * length + numbers[k]] = (u32)sorted[k * GROUP_SIZE + ITEM];
#endif
}
