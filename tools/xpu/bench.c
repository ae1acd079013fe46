/* xpu bench */
#include "checking.h"
#include "crew.h"
#include "ledger.h"
#include "progress.h"
#include "sweep.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A search chooses so many variants at a time, which are then built side by side. */
#define GENERATION 8

struct bench {
	const struct invocation *invocation;
	const GArray *sweeps;
	GArray *all;	/* of struct candidate: the variants that --where allows */
	GArray *own;	/* those of this shard */
	unsigned share; /* how many of them to try */
	struct station station;
	struct ledger ledger;
	struct crew *crew;
	GPtrArray *reference;
	int64_t started;
};

static void show_progress(const struct bench *bench)
{
	g_autofree char *count =
		g_strdup_printf("%u of %u", bench->ledger.results->len + 1, bench->share);

	progress_start("trying variant", count, 0);
	progress_backdate(bench->started);
}

static bool has_only_zeros(const GPtrArray *outputs)
{
	for (unsigned i = 0; i < outputs->len; i++) {
		const struct expected *output = outputs->pdata[i];
		size_t size = 0;
		const char *bytes = output ? g_bytes_get_data(output->numbers, &size) : NULL;

		if (size && (*bytes || memcmp(bytes, bytes + 1, size - 1) != 0))
			return false;
	}
	return true;
}

/* Every shard takes the same one. If none runs, each gets a row that says why. */
static bool take_first_as_reference(struct bench *bench, struct error *err)
{
	const struct tuning_options *options = &bench->invocation->tuning;

	for (unsigned i = 0; i < bench->all->len; i++) {
		g_autoptr(GArray) variant = sweeps_at(
			bench->sweeps, g_array_index(bench->all, struct candidate, i).combination);
		g_autoptr(GString) name = sweeps_name(variant, false);

		if (trial_launch(&bench->station, variant, INFINITY, err)) {
			g_string_append_printf(name, ", the first variant%s", i ? " that ran" : "");
			bench->reference = job_keep_outputs(&bench->station.job, err);
			if (bench->reference && has_only_zeros(bench->reference))
				g_string_append(name, ", which left only zeros");
			ledger_name_reference(&bench->ledger, name->str);
			return bench->reference != NULL;
		}
		if (trial_error_is_general(err))
			return false;
		if (i % options->shards == options->shard - 1)
			crew_note_failure(
				bench->crew,
				&g_array_index(bench->own, struct candidate, i / options->shards),
				err);
	}
	return true;
}

static bool prepare_reference(void *data, const GPtrArray **reference, struct error *err)
{
	struct bench *bench = data;
	const struct tuning_options *options = &bench->invocation->tuning;
	g_autoptr(GArray) first = sweeps_at(
		bench->sweeps, g_array_index(bench->all, struct candidate, 0).combination);
	bool prepared = true;

	if (options->is_unchecked)
		return true;
	if (options->reference) {
		ledger_name_reference(&bench->ledger, options->reference);
		prepared = (bench->reference = reference_run(&bench->station.job, first, err));
	} else if (invocation_expects(bench->invocation)) {
		ledger_name_reference(&bench->ledger, "the files of expect:");
	} else if (bench->sweeps->len) {
		prepared = take_first_as_reference(bench, err);
	}
	*reference = bench->reference;
	show_progress(bench);
	return prepared;
}

static json_t *keep_result(void *data, const struct candidate *candidate, json_t *figures,
			   struct error *err)
{
	const struct bench *bench = data;

	return ledger_keep(&bench->ledger, candidate, figures, err);
}

static bool take_result(void *data, struct candidate *candidate, json_t *result, struct error *err)
{
	struct bench *bench = data;

	if (!ledger_show(&bench->ledger, candidate, result, err))
		return false;
	show_progress(bench);
	return true;
}

static bool bench_one(struct bench *bench, struct error *err)
{
	struct candidate *only = &g_array_index(bench->own, struct candidate, 0);
	struct job *job = &bench->station.job;
	const GPtrArray *reference = NULL;

	if (!prepare_reference(bench, &reference, err))
		return false;
	if (!trial_launch(&bench->station, bench->sweeps, INFINITY, err)) {
		if (err->code == ENOEXEC)
			job_print_log(job, err);
		return false;
	}

	json_t *figures = trial_measure(&bench->station, reference, INFINITY, err);
	if (!figures)
		return false;
	job_print_log(job, NULL);

	g_autofree char *title = job_title(job);
	json_object_set_new(figures, "kernel", json_from_text(title));
	json_object_set_new(figures, "directory", json_from_text(job->where.device));

	json_t *result = ledger_keep(&bench->ledger, only, figures, err);
	return result && ledger_show(&bench->ledger, only, result, err);
}

/* All that are left; or with a budget, a third of it by chance, and then what looks best. */
static GPtrArray *choose_next(struct bench *bench, GRand *chance)
{
	unsigned done = bench->ledger.results->len, by_chance = (bench->share + 2) / 3;

	if (bench->share < bench->own->len) {
		g_autoptr(GArray) sizes = sweeps_sizes(bench->sweeps);
		unsigned wanted = done < by_chance ? by_chance - done
						   : MIN(CLAMP(bench->share / 8, 1, GENERATION),
							 bench->share - done);

		return search_choose(bench->own, sizes, wanted, done >= by_chance, chance);
	}

	GPtrArray *left = g_ptr_array_new();
	for (unsigned i = 0; i < bench->own->len; i++)
		if (isnan(g_array_index(bench->own, struct candidate, i).time))
			g_ptr_array_add(left, &g_array_index(bench->own, struct candidate, i));
	return left;
}

static bool bench_each(struct bench *bench, struct error *err)
{
	const GPtrArray *results = bench->ledger.results;
	g_autoptr(GRand) chance = g_rand_new_with_seed(bench->invocation->tuning.seed);
	AUTO(crew)
	crew = crew_create(
		&bench->station, bench->sweeps, bench->share - results->len,
		(struct crew_client){ prepare_reference, keep_result, take_result, bench }, err);

	if (!crew)
		return false;
	bench->crew = crew;
	for (unsigned i = 0; i < results->len; i++)
		if (result_is_ok(results->pdata[i]))
			crew_note_time(crew, result_number(results->pdata[i], "median_us"));
	while (results->len < bench->share) {
		g_autoptr(GPtrArray) next = choose_next(bench, chance);

		if (!crew_try(crew, next, err))
			return false;
	}
	return true;
}

static bool has_winner(const GPtrArray *results, struct error *err)
{
	if (!results->len || result_is_ok(results->pdata[0]))
		return true;
	for (unsigned i = 0; i < results->len; i++)
		if (!result_is_failure(results->pdata[i]))
			return fail(err, DIFFERS, "no combination is right");
	return fail(err, EINVAL, "no combination ran: %s",
		    result_text(results->pdata[0], "message"));
}

static bool run(struct bench *bench, struct error *err)
{
	if (!job_open(&bench->station.job, bench->invocation, NULL, err) ||
	    !station_start(&bench->station, err) ||
	    !ledger_init(&bench->ledger, &bench->station.job, bench->sweeps, bench->all->len,
			 bench->share, err))
		return false;
	for (unsigned i = 0; i < bench->own->len; i++)
		if (!ledger_recall(&bench->ledger, &g_array_index(bench->own, struct candidate, i),
				   err))
			return false;
	if (bench->ledger.results->len < bench->share &&
	    !(bench->sweeps->len ? bench_each : bench_one)(bench, err))
		return false;
	ledger_conclude(&bench->ledger);
	return has_winner(bench->ledger.results, err);
}

int command_bench(const struct invocation *invocation, struct error *err)
{
	const struct tuning_options *options = &invocation->tuning;
	g_autoptr(GArray) sweeps = sweeps_parse(invocation->sweeps, invocation->launches, err);
	g_autoptr(GArray) all = sweeps ? sweeps_list(sweeps, options->conditions, err) : NULL;
	g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(struct candidate));

	if (!all)
		return EXIT_USAGE;
	if (options->is_unchecked && (options->reference || invocation_expects(invocation))) {
		error_set(err, EINVAL,
			  "--unchecked compares nothing, so it takes no expect: or --reference");
		return EXIT_USAGE;
	}
	for (unsigned i = options->shard - 1; i < all->len; i += options->shards)
		g_array_append_val(own, g_array_index(all, struct candidate, i));

	struct bench bench = { invocation,
			       sweeps,
			       all,
			       own,
			       options->budget ? MIN(options->budget, own->len) : own->len,
			       .started = g_get_monotonic_time() };
	int status = exit_status(run(&bench, err), err);

	g_clear_pointer(&bench.reference, g_ptr_array_unref);
	ledger_finish(&bench.ledger);
	station_finish(&bench.station);
	return status;
}
