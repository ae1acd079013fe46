/* xpu bench */
#include "io.h"
#include "job.h"
#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FEWEST_LAUNCHES 5
#define MOST_LAUNCHES 1000
#define TIME_WANTED (G_USEC_PER_SEC / 2)
#define USUAL_GROUPS "local=8/16/32/64/128/256/512/1024"

/* The fields of a row of `profile`. */
enum { FIELD_KIND, FIELD_COUNT, FIELD_HOST, FIELD_DEVICE, FIELD_MIN, FIELD_MEDIAN, FIELD_MAX };

struct sweep {
	char *name;
	GStrv values;
	unsigned current;
};

/* In microseconds. */
struct timing {
	unsigned count;
	double least, median, most;
};

static void sweep_finish(void *data)
{
	struct sweep *sweep = data;

	g_strfreev(sweep->values);
	g_free(sweep->name);
}

static bool is_group(const struct sweep *sweep)
{
	return !strcmp(sweep->name, "local") || !strcmp(sweep->name, "block");
}

static bool add_sweep(GArray *sweeps, const char *given, struct error *err)
{
	const char *text = strcmp(given, "local") != 0 ? given : USUAL_GROUPS;
	const char *equals = strchrnul(text, '=');
	struct sweep sweep = { g_strndup(text, equals - text),
			       g_strsplit(equals + (*equals == '='), "/", -1) };
	bool is_new = true;

	for (unsigned i = 0; i < sweeps->len; i++)
		is_new &= strcmp(g_array_index(sweeps, struct sweep, i).name, sweep.name) != 0;
	g_array_append_val(sweeps, sweep);
	if (!g_regex_match_simple("^[A-Za-z_]\\w*=[^/]+(/[^/]+)*$", text, G_REGEX_RAW, 0))
		return fail(err, EINVAL, "--sweep '%s': expected local, or NAME=VALUE/VALUE...",
			    given);
	return is_new || fail(err, EINVAL, "--sweep '%s': %s is swept twice", given, sweep.name);
}

/* Returns false after the last combination. */
static bool step(GArray *sweeps)
{
	for (unsigned i = sweeps->len; i--;) {
		struct sweep *sweep = &g_array_index(sweeps, struct sweep, i);

		if (sweep->values[++sweep->current])
			return true;
		sweep->current = 0;
	}
	return false;
}

/* The combination as the user would give it to `xpu run`. With `widest`, the longest there is. */
static GString *name_combination(const GArray *sweeps, bool widest)
{
	GString *name = g_string_new(NULL);

	for (unsigned i = 0; i < sweeps->len; i++) {
		const struct sweep *sweep = &g_array_index(sweeps, struct sweep, i);
		const char *value = sweep->values[sweep->current];

		for (char **other = sweep->values; widest && *other; other++)
			value = strlen(*other) > strlen(value) ? *other : value;
		g_string_append_printf(name, "%s%s%s=%s", i ? " " : "", is_group(sweep) ? "" : "-D",
				       sweep->name, value);
	}
	return name;
}

/* Gives the combination's descriptor, and its words for the compiler. */
static GPtrArray *apply_combination(const GArray *sweeps, struct words given, GString *options)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

	for (unsigned i = 0; i < given.count; i++)
		g_ptr_array_add(words, g_strdup(given.list[i]));
	for (unsigned i = 0; i < sweeps->len; i++) {
		const struct sweep *sweep = &g_array_index(sweeps, struct sweep, i);
		const char *value = sweep->values[sweep->current];
		g_autofree char *pair = g_strconcat(sweep->name, "=", value, NULL);
		g_autofree char *mark = g_strconcat("{", sweep->name, "}", NULL);

		for (unsigned j = 0; j < given.count; j++) {
			GString *word = g_string_new(words->pdata[j]);

			g_string_replace(word, mark, value, 0);
			g_free(words->pdata[j]);
			words->pdata[j] = g_string_free(word, FALSE);
		}
		if (is_group(sweep))
			g_ptr_array_add(words, g_steal_pointer(&pair));
		else
			append_word(options, "-D", pair);
	}
	return words;
}

static bool read_timing(const struct job *job, struct timing *timing, struct error *err)
{
	g_autoptr(GString) profile = read_text_at(job->session.directory, "profile", err);
	g_autofree char *rest = profile ? line_after(profile->str, "launch ") : NULL;
	g_autofree char *row = g_strconcat("launch ", rest, NULL);
	char *list[MAX_WORDS];
	struct words fields = { list };

	if (!profile)
		return false;
	if (!words_split(row, &fields, err) || fields.count <= FIELD_MAX)
		return fail(err, EINVAL,
			    "nothing was timed: a launch with a size of 0 does not run");
	*timing = (struct timing){ g_ascii_strtoull(list[FIELD_COUNT], NULL, 10),
				   g_ascii_strtod(list[FIELD_MIN], NULL),
				   g_ascii_strtod(list[FIELD_MEDIAN], NULL),
				   g_ascii_strtod(list[FIELD_MAX], NULL) };
	return true;
}

static bool time_launches(struct job *job, struct timing *timing, struct error *err)
{
	unsigned repeat = job->invocation->repeat;

	if (!job_launch(job, 1, err) || !job_clear(job, "profile", err))
		return false;

	int64_t start = g_get_monotonic_time();
	if (!job_launch(job, repeat ? repeat : FEWEST_LAUNCHES, err))
		return false;

	int64_t fitting = FEWEST_LAUNCHES * TIME_WANTED / MAX(g_get_monotonic_time() - start, 1);
	unsigned more = CLAMP(fitting, FEWEST_LAUNCHES, MOST_LAUNCHES) - FEWEST_LAUNCHES;
	return job_launch(job, repeat ? 0 : more, err) && read_timing(job, timing, err);
}

/* Fails with ESPIPE, which ends the sweep. */
static bool check_inputs(const struct job *job, struct error *err)
{
	for (unsigned i = 0; job->invocation->sweeps->len && i < job->plan.operands->len; i++) {
		const struct operand *operand = job->plan.operands->pdata[i];

		if (operand->in.is_stream)
			return fail(err, ESPIPE,
				    "'%s': a sweep reads its inputs anew for each combination, so "
				    "give it a regular file",
				    operand->word);
	}
	return true;
}

static bool measure(struct job *job, const GArray *sweeps, const char *name, struct timing *timing,
		    struct error *err)
{
	g_autoptr(GString) options = g_string_new(NULL);
	g_autoptr(GPtrArray) words = apply_combination(sweeps, job->words, options);

	if (!job_build(job, options->str, err) ||
	    !job_plan(job, (struct words){ (char **)words->pdata, words->len }, err) ||
	    !check_inputs(job, err) || !job_stage(job, err))
		return false;
	progress_start("timing", *name ? name : job->kernel->name, 0);
	return time_launches(job, timing, err);
}

static void print_heading(int width, const char *first)
{
	printf("%-*s %8s %12s %12s %12s %8s\n", width, first, "launches", "min_us", "median_us",
	       "max_us", "spread");
}

static void print_timing(int width, const char *name, const struct timing *timing)
{
	printf("%-*s %8u %12.2f %12.2f %12.2f %7.1f%%\n", width, name, timing->count, timing->least,
	       timing->median, timing->most,
	       timing->median > 0 ? 100 * (timing->most - timing->least) / timing->median : 0);
}

static bool bench_one(struct job *job, const GArray *none, struct error *err)
{
	struct timing timing;

	if (!measure(job, none, "", &timing, err))
		return false;
	job_print_log(job, false);

	int width = (int)MAX(strlen(job->kernel->name), strlen("kernel"));
	print_heading(width, "kernel");
	print_timing(width, job->kernel->name, &timing);
	return true;
}

static bool bench_each(struct job *job, GArray *sweeps, struct error *err)
{
	g_autoptr(GString) widest = name_combination(sweeps, true), best = g_string_new(NULL);
	int width = (int)widest->len;
	double lowest = INFINITY;

	print_heading(width, "sweep");
	do {
		g_autoptr(GString) name = name_combination(sweeps, false);
		struct timing timing;
		bool measured = !fflush(stdout) ? measure(job, sweeps, name->str, &timing, err)
						: fail_errno(err, "standard output");

		progress_stop();
		if (!measured && (err->code == ESPIPE || ferror(stdout)))
			return false;
		if (measured)
			print_timing(width, name->str, &timing);
		else
			printf("%-*s failed: %s\n", width, name->str, err->text);
		if (measured && timing.median < lowest) {
			lowest = timing.median;
			g_string_assign(best, name->str);
		}
	} while (step(sweeps));

	if (best->len)
		printf("best: %s (%.2f us)\n", best->str, lowest);
	fflush(stdout);
	return best->len || fail_within(err, "no combination ran");
}

int command_bench(const struct invocation *invocation, struct error *err)
{
	g_autoptr(GArray) sweeps = g_array_new(FALSE, FALSE, sizeof(struct sweep));
	struct error ignored;
	struct job job;

	g_array_set_clear_func(sweeps, sweep_finish);
	for (unsigned i = 0; i < invocation->sweeps->len; i++)
		if (!add_sweep(sweeps, invocation->sweeps->pdata[i], err))
			return EXIT_USAGE;

	bool opened =
		job_open(&job, invocation, err) && session_set(&job.session, "profile=on", err);
	int status = exit_status(opened && (sweeps->len ? bench_each(&job, sweeps, err)
							: bench_one(&job, sweeps, err)),
				 err);

	if (status == EXIT_NOT_BUILT)
		job_print_log(&job, true);
	if (opened &&
	    !(job_clear(&job, "output", &ignored) && job_clear(&job, "profile", &ignored)))
		session_remove(&job.session);
	job_close(&job);
	return status;
}
