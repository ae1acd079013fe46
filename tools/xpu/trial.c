#include "trial.h"

#include "checking.h"
#include "event_cost.h"
#include "io.h"
#include "progress.h"
#include "resources.h"
#include "sweep.h"

#include <math.h>
#include <string.h>

/* A variant that takes so many times as long as the best, and so many seconds more, is ended. */
#define ENDLESS 100
#define GPU_PATIENCE 2
/* A CPU's runtime compiles at the first launch. It is also the limit while no time is known. */
#define LONG_PATIENCE 60

static bool is_set(const struct invocation *invocation, const char *start)
{
	for (unsigned i = 0; i < invocation->settings->len; i++)
		if (g_str_has_prefix(invocation->settings->pdata[i], start))
			return true;
	return false;
}

static bool watches_for_hangs(const struct invocation *invocation)
{
	return invocation->sweeps->len && !is_set(invocation, "timeout=");
}

bool station_start(struct station *station, struct error *err)
{
	struct job *job = &station->job;
	g_autoptr(GString) info = read_text_at(job->session.directory, "info", err);
	g_autofree char *kind = info ? line_after(info->str, "kind: ") : NULL;

	station->is_cpu = !g_strcmp0(kind, "cpu");
	/* These are changed for each variant. Setting them here has them put back at the end. */
	return info && session_set(&job->session, "profile=on", err) &&
	       (is_set(job->invocation, "check=") ||
		session_set(&job->session, "check=off", err)) &&
	       (!watches_for_hangs(job->invocation) ||
		session_set(&job->session, "timeout=0", err));
}

void station_finish(struct station *station)
{
	struct job *job = &station->job;
	struct error ignored;

	if (job->session.path && !(job_clear(job, "output", &ignored) &&
				   job_clear(job, "profile", &ignored) && event_cost_finish(job)))
		session_remove(&job->session);
	job_close(job);
}

bool trial_build(struct job *job, const GArray *variant, struct error *err)
{
	g_autoptr(GString) options = g_string_new(NULL);

	sweeps_append_macros(variant, options);
	return job_list_steps(job, variant, err) && job_build(job, options->str, err);
}

static bool set_check(struct job *job, const char *value, struct error *err)
{
	return is_set(job->invocation, "check=") ||
	       session_control(&job->session, err, "set check %s", value);
}

static bool set_timeout(struct station *station, double best, struct error *err)
{
	double seconds = isinf(best) ? LONG_PATIENCE
				     : (station->is_cpu ? LONG_PATIENCE : GPU_PATIENCE) +
					       ENDLESS * best / G_USEC_PER_SEC;

	return !watches_for_hangs(station->job.invocation) ||
	       session_control(&station->job.session, err, "set timeout %.0f", seconds);
}

bool trial_launch(struct station *station, const GArray *variant, double best, struct error *err)
{
	struct job *job = &station->job;

	if (!trial_build(job, variant, err) || !job_plan(job, err) ||
	    (variant->len && !job_refuse_pipes(job, err)) || !set_timeout(station, best, err) ||
	    !set_check(job, "on", err) || !job_stage(job, err) || !timing_keep_inputs(job, err))
		return false;
	progress_start("running", job->image.path, 0);
	return job_launch(job, 1, err);
}

/* `amount` is an expression, or NULL. The rate is in 10^9 a second. */
static bool add_rate(json_t *figures, const char *key, const struct job *job, const char *amount,
		     struct error *err)
{
	double median = result_number(figures, "median_us"), value;

	if (!amount)
		return true;
	if (!step_evaluate(job->steps->pdata[job->steps->len - 1], job->operands, amount, &value,
			   err))
		return fail_within(err, "'%s'", amount);
	json_object_set_new(figures, key, json_real(median > 0 ? value / median / 1000 : 0));
	return true;
}

json_t *trial_measure(struct station *station, const GPtrArray *reference, double best,
		      struct error *err)
{
	struct job *job = &station->job;
	const struct tuning_options *options = &job->invocation->tuning;
	struct timing timing;

	if ((!options->is_unchecked && !job_check(job, reference, err)) ||
	    !set_check(job, "off", err))
		return NULL;
	progress_start("timing", job->image.path, 0);
	if (!stopwatch_prepare(&station->stopwatch, job, err) ||
	    !timing_measure(&timing, job, &station->stopwatch, best, err))
		return NULL;

	g_autoptr(json_t) figures =
		json_pack("{ss si sf sf sf sf sf sb}", "status", "ok", "launches", timing.count,
			  "min_us", timing.least, "median_us", timing.median, "max_us", timing.most,
			  "spread", timing.median > 0 ? timing.spread / timing.median : 0,
			  "uncertainty_us", timing.uncertainty, "slowed", timing.has_slowed);
	if (options->bytes)
		json_object_set_new(figures, "peak_gb_per_s",
				    json_real(station->stopwatch.peak_bandwidth));
	if (station->stopwatch.peak_arithmetic > 0)
		json_object_set_new(figures, "peak_gflop_per_s",
				    json_real(station->stopwatch.peak_arithmetic));
	if (timing.throttling)
		json_object_set_new(figures, "throttled", json_string(timing.throttling));
	return add_rate(figures, "gb_per_s", job, options->bytes, err) &&
			       add_rate(figures, "gflop_per_s", job, options->flops, err) &&
			       resources_add(figures, job, err)
		       ? g_steal_pointer(&figures)
		       : NULL;
}

json_t *trial_run(struct station *station, const GArray *variant, const GPtrArray *reference,
		  double best, struct error *err)
{
	struct job *job = &station->job;
	json_t *figures = NULL;

	/* An earlier variant may have spoilt an input that it should only have read. */
	do {
		if (trial_launch(station, variant, best, err))
			figures = trial_measure(station, reference, best, err);
		g_clear_pointer(&job->last_operands, g_ptr_array_unref);
	} while (!figures && err->code == DIFFERS && job->reuses_input);
	if (figures)
		job_keep_inputs_loaded(job);
	return figures;
}

bool trial_error_is_general(const struct error *err)
{
	return err->code == ESPIPE || err->code == ENOTCONN || err->code == ECONNABORTED;
}
