/*
 * A value earns credit by being more common among the fastest quarter of the tried variants than
 * among the rest. A candidate's score is the credit of its values, less a charge for each that
 * differs from the fastest variant's, so that values which only work together stay together.
 */
#include "search.h"
#include "base/units.h"

#include <math.h>

#define CHARGE_FOR_A_CHANGE 1.0

struct scored {
	struct candidate *candidate;
	double score;
};

static int compare_times(const void *a, const void *b)
{
	return compare_reals(&(*(struct candidate *const *)a)->time,
			     &(*(struct candidate *const *)b)->time);
}

/* Gives the place of each of the combination's values, in a list of all values of all sweeps. */
static void find_places(const GArray *sizes, uint32_t combination, unsigned *places)
{
	for (unsigned i = sizes->len, start = 0; i--;) {
		unsigned size = g_array_index(sizes, unsigned, i);

		places[i] = start + combination % size;
		combination /= size;
		start += size;
	}
}

static void weigh_values(GArray *candidates, const GArray *sizes, unsigned value_count,
			 double *credits)
{
	g_autoptr(GPtrArray) tried = g_ptr_array_new();
	g_autofree unsigned *places = g_new(unsigned, sizes->len);
	g_autofree unsigned *fast = g_new0(unsigned, value_count);
	g_autofree unsigned *slow = g_new0(unsigned, value_count);

	for (unsigned i = 0; i < candidates->len; i++)
		if (!isnan(g_array_index(candidates, struct candidate, i).time))
			g_ptr_array_add(tried, &g_array_index(candidates, struct candidate, i));
	g_ptr_array_sort(tried, compare_times);
	for (unsigned rank = 0; rank < tried->len; rank++) {
		const struct candidate *candidate = tried->pdata[rank];
		bool works = isfinite(candidate->time);

		find_places(sizes, candidate->combination, places);
		for (unsigned i = 0; i < sizes->len; i++) {
			(works && 4 * rank < tried->len ? fast : slow)[places[i]]++;
			credits[places[i]] += works && !rank ? CHARGE_FOR_A_CHANGE : 0;
		}
	}
	/* A value that was never tried counts as average. */
	for (unsigned i = 0; i < value_count; i++)
		credits[i] += log((fast[i] + 1.0) / (slow[i] + 3.0)) / 2;
}

static void keep_if_high(GArray *highest, unsigned wanted, struct scored scored)
{
	unsigned place = highest->len;

	while (place && g_array_index(highest, struct scored, place - 1).score < scored.score)
		place--;
	if (place < wanted)
		g_array_insert_val(highest, place, scored);
	g_array_set_size(highest, MIN(highest->len, wanted));
}

GPtrArray *search_choose(GArray *candidates, const GArray *sizes, unsigned wanted, bool uses_times,
			 GRand *chance)
{
	g_autoptr(GArray) highest = g_array_new(FALSE, FALSE, sizeof(struct scored));
	g_autofree unsigned *places = g_new(unsigned, sizes->len);
	GPtrArray *chosen = g_ptr_array_new();
	unsigned value_count = 0;

	for (unsigned i = 0; i < sizes->len; i++)
		value_count += g_array_index(sizes, unsigned, i);

	g_autofree double *credits = g_new0(double, value_count + 1);
	if (uses_times)
		weigh_values(candidates, sizes, value_count, credits);
	for (unsigned i = 0; i < candidates->len; i++) {
		struct scored scored = { &g_array_index(candidates, struct candidate, i),
					 g_rand_double(chance) };

		if (!isnan(scored.candidate->time))
			continue;
		find_places(sizes, scored.candidate->combination, places);
		for (unsigned j = 0; j < sizes->len; j++)
			scored.score += credits[places[j]];
		keep_if_high(highest, wanted, scored);
	}
	for (unsigned i = 0; i < highest->len; i++)
		g_ptr_array_add(chosen, g_array_index(highest, struct scored, i).candidate);
	return chosen;
}
