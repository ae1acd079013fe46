#include "timing.h"

#include "base/units.h"
#include "event_cost.h"
#include "io.h"
#include "peak.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FIRST_ROUNDS 2
#define FEWEST_ROUNDS 5
/* With fewer, the quartiles say too little to stop by. */
#define FEWEST_TO_SETTLE 10
#define MOST_ROUNDS 1000
#define ROUNDS_IN_A_WRITE 100
#define TIME_ALLOWED (G_USEC_PER_SEC / 2)
#define UNCERTAINTY_WANTED 0.005
/* The notch of a box plot: about 95% of medians lie within so many spreads over the count's root.
 */
#define NOTCH 1.58
/* Sampling ends when all times are so many times the best variant's: at once, or after a few. */
#define HOPELESS 2
#define BEATEN 1.1
#define SLOWING 1.05
/* Several times the last cache of any GPU. */
#define FLUSH_SIZE (256 * MIB)
#define KEPT_SUFFIX "_kept"

/* Interpolates linearly between the two nearest times. */
static double quantile(const double *times, unsigned count, double fraction)
{
	g_autofree double *sorted = g_memdup2(times, count * sizeof(*times));
	double place = fraction * (count - 1);

	qsort(sorted, count, sizeof(*sorted), compare_reals);

	double below = sorted[(unsigned)floor(place)], above = sorted[(unsigned)ceil(place)];
	return below + (above - below) * (place - floor(place));
}

struct timing timing_summarize(const GArray *times)
{
	const double *all = (const double *)times->data;
	unsigned count = times->len, half = count / 2;
	double spread = quantile(all, count, 0.75) - quantile(all, count, 0.25);

	return (struct timing){ count,
				quantile(all, count, 0),
				quantile(all, count, 0.5),
				quantile(all, count, 1),
				spread,
				NOTCH * spread / sqrt(count),
				count >= FEWEST_TO_SETTLE &&
					quantile(all + half, count - half, 0.25) >
						SLOWING * quantile(all, half, 0.75) };
}

json_t *profile_read(const struct job *job, struct error *err)
{
	return read_json_at(job->session.directory, "trace.json", err);
}

GArray *profile_list_times(const json_t *profile, const char *kind, const char *name_start)
{
	GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
	json_t *event;
	size_t index;

	json_array_foreach (json_object_get(profile, "traceEvents"), index, event) {
		const char *name = json_string_value(json_object_get(event, "name"));
		double time = json_number_value(json_object_get(event, "dur"));

		if (!g_strcmp0(json_string_value(json_object_get(event, "cat")), kind) && name &&
		    g_str_has_prefix(name, name_start))
			g_array_append_val(times, time);
	}
	return times;
}

bool stopwatch_prepare(struct stopwatch *stopwatch, struct job *job, struct error *err)
{
	if (stopwatch->is_ready)
		return true;

	g_autoptr(GString) info = read_text_at(job->session.directory, "info", err);
	if (!info)
		return false;

	g_autofree char *backend = line_after(info->str, "backend: ");
	g_autofree char *largest = line_after(info->str, "max_allocation: ");
	stopwatch->sensor = sensor_find(info->str);
	stopwatch->flush_size = MIN(FLUSH_SIZE, g_ascii_strtoull(largest, NULL, 10) / 4);
	stopwatch->is_ready =
		(g_strcmp0(backend, "cuda") != 0 || event_cost_prepare(job, stopwatch, err)) &&
		(!job->invocation->tuning.bytes ||
		 peak_of_bandwidth(job, stopwatch->flush_size, &stopwatch->peak_bandwidth, err)) &&
		(!job->invocation->tuning.flops ||
		 peak_of_arithmetic(job, info->str, &stopwatch->peak_arithmetic, err));
	return stopwatch->is_ready;
}

static bool needs_restoring(const struct operand *operand)
{
	return !operand->first && operand->may_change && operand_size(operand);
}

bool timing_keep_inputs(struct job *job, struct error *err)
{
	for (unsigned i = 0; i < job->operands->len; i++) {
		const struct operand *operand = job->operands->pdata[i];
		g_autofree char *kept = g_strconcat(operand->buffer, KEPT_SUFFIX, NULL);

		if (needs_restoring(operand) && operand_has_input(operand) &&
		    !(job_allocate(job, operand, kept, err) &&
		      session_control(&job->session, err, "copy %s %s", operand->buffer, kept)))
			return false;
	}
	return true;
}

/* The lines that put the buffers back as they were at first, and then launch the kernels. */
static GString *compose_round(const struct job *job, const struct stopwatch *stopwatch)
{
	GString *lines = g_string_new(NULL);

	if (stopwatch->has_event_cost)
		event_cost_append_probe(lines);
	for (unsigned i = 0; i < job->operands->len; i++) {
		const struct operand *operand = job->operands->pdata[i];

		if (needs_restoring(operand) && operand_has_input(operand))
			g_string_append_printf(lines, "copy %s" KEPT_SUFFIX " %s\n",
					       operand->buffer, operand->buffer);
		else if (needs_restoring(operand))
			g_string_append_printf(lines, "fill %s u8:0\n", operand->buffer);
	}
	if (job->invocation->tuning.is_cold)
		g_string_append(lines, "fill flush u8:1\n");
	if (stopwatch->has_event_cost)
		event_cost_append_pause(lines, job->steps->len + job->operands->len);
	job_append_launches(job, lines);
	return lines;
}

/* Appends the time of each round, which is that of all its kernels together. */
static bool take_samples(struct job *job, const struct stopwatch *stopwatch, unsigned rounds,
			 GArray *samples, struct error *err)
{
	g_autoptr(GString) round = compose_round(job, stopwatch), lines = g_string_new(NULL);

	for (unsigned i = 0; i < rounds; i++)
		g_string_append_printf(lines, "%s%s", i ? "\n" : "", round->str);
	if (!job_clear(job, "profile", err) || !job_run_lines(job, lines->str, err))
		return false;

	g_autoptr(json_t) profile = profile_read(job, err);
	g_autoptr(GArray) times = profile_list_times(profile, "launch", PROGRAM "/");
	double cost = event_cost_read(profile, stopwatch);
	if (!profile)
		return false;
	if (times->len < rounds)
		return fail(err, EINVAL,
			    "nothing was timed: a launch with a size of 0 does not run");
	/* The cost is an estimate, and no kernel takes less than an empty one. */
	for (unsigned i = 0, kernels = times->len / rounds; i < rounds; i++) {
		double sum = 0;

		for (unsigned j = i * kernels; j < (i + 1) * kernels; j++)
			sum += fmax(g_array_index(times, double, j) - cost, stopwatch->empty_time);
		g_array_append_val(samples, sum);
	}
	return true;
}

/* How many further rounds to take before looking again. */
static unsigned choose_rounds(const struct timing *timing, int64_t elapsed, double best)
{
	unsigned count = timing->count;
	int64_t fitting = (TIME_ALLOWED - elapsed) * count / MAX(elapsed, 1);

	if (timing->least > (count < FEWEST_ROUNDS ? HOPELESS : BEATEN) * best)
		return 0;
	if (count < FEWEST_ROUNDS)
		return FEWEST_ROUNDS - count;
	if (count >= FEWEST_TO_SETTLE && timing->uncertainty <= UNCERTAINTY_WANTED * timing->median)
		return 0;
	return CLAMP(fitting, 0, MIN(count, MOST_ROUNDS - count));
}

bool timing_measure(struct timing *timing, struct job *job, const struct stopwatch *stopwatch,
		    double best, struct error *err)
{
	g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(double));
	unsigned repeat = job->invocation->repeat;
	const char *throttling = NULL;

	if (job->invocation->tuning.is_cold) {
		if (!session_control(&job->session, err, "alloc flush %" PRIu64,
				     stopwatch->flush_size))
			return fail_within(err, "--cold");
		session_hold(&job->session, "flush", stopwatch->flush_size);
	}

	int64_t start = g_get_monotonic_time();
	for (unsigned rounds = repeat ? repeat : FIRST_ROUNDS; rounds;) {
		if (!take_samples(job, stopwatch, MIN(rounds, ROUNDS_IN_A_WRITE), samples, err))
			return false;
		if (!throttling)
			throttling = sensor_read_throttling(stopwatch->sensor);
		if (repeat && (rounds = repeat - samples->len))
			continue;
		*timing = timing_summarize(samples);
		timing->throttling = throttling;
		rounds = repeat ? 0 : choose_rounds(timing, g_get_monotonic_time() - start, best);
	}
	return true;
}
