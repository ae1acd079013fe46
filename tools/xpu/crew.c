#include "crew.h"

#include "progress.h"
#include "sweep.h"
#include "thread.h"

#include <math.h>

#define MOST_BUILDERS 64
/* Each builder is at most so many variants ahead, so that the cache still has them when wanted. */
#define BUILDS_AHEAD 4
/* Bounds the memory that a huge sweep takes. */
#define LARGEST_BATCH 4096

/* What becomes of one variant of a batch. */
struct outcome {
	struct candidate *candidate;
	enum { UNBUILT, BUILT, CLAIMED, TRIED } stage; /* under the crew's lock */
	json_t *result;				       /* NULL after an error that ends the sweep */
	struct error error;
};

struct member {
	struct crew *crew;
	struct station *station; /* a builder uses only its job */
	GThread *thread;
};

struct crew {
	const GArray *sweeps;
	struct crew_client client;
	GArray *builders, *testers; /* of struct member; the first tester's station is borrowed */
	const GPtrArray *reference;
	bool is_prepared;

	GMutex lock; /* guards the rest */
	GCond changed;
	struct outcome *batch;
	unsigned count, next_to_build, next_to_take, claimed;
	GHashTable *failures; /* struct error by candidate */
	double best;
	bool is_ending;
};

static struct station *first_station(const struct crew *crew)
{
	return g_array_index(crew->testers, struct member, 0).station;
}

static struct station *add_member(struct crew *crew, GArray *members, const char *device,
				  struct error *err)
{
	struct member member = { crew, g_new0(struct station, 1) };

	g_array_append_val(members, member);
	return job_open_beside(&member.station->job, &first_station(crew)->job, device, err)
		       ? member.station
		       : NULL;
}

struct crew *crew_create(struct station *first, const GArray *sweeps, unsigned variants,
			 struct crew_client client, struct error *err)
{
	AUTO(crew) crew = g_new0(struct crew, 1);
	const struct device_path *where = &first->job.where;
	unsigned builders = sweeps_change_build(sweeps) && variants > 1
				    ? MIN(MIN(g_get_num_processors(), MOST_BUILDERS), variants)
				    : 0;

	*crew = (struct crew){ sweeps,
			       client,
			       g_array_new(FALSE, FALSE, sizeof(struct member)),
			       g_array_new(FALSE, FALSE, sizeof(struct member)),
			       .failures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			       .best = INFINITY };
	g_array_append_vals(crew->testers, &(struct member){ crew, first }, 1);

	g_auto(GStrv) others = device_path_list_alike(where, err);
	if (!others)
		return NULL;
	for (char **device = others; *device && crew->testers->len < variants; device++) {
		struct station *station = add_member(crew, crew->testers, *device, err);

		if (!station || !station_start(station, err))
			return NULL;
	}
	while (crew->builders->len < builders)
		if (!add_member(crew, crew->builders, where->device, err))
			return NULL;
	return g_steal_pointer(&crew);
}

static void dismiss(GArray *members, unsigned from)
{
	for (unsigned i = from; i < members->len; i++) {
		g_autofree struct station *station =
			g_array_index(members, struct member, i).station;

		station_finish(station);
	}
	g_array_unref(members);
}

void crew_destroy(struct crew *crew)
{
	dismiss(crew->builders, 0);
	dismiss(crew->testers, 1);
	g_hash_table_unref(crew->failures);
	g_free(crew);
}

void crew_note_time(struct crew *crew, double time)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

	/* Variants that do different work set no standard for each other. */
	if (!first_station(crew)->job.invocation->tuning.is_unchecked)
		crew->best = fmin(crew->best, time);
}

void crew_note_failure(struct crew *crew, const struct candidate *candidate,
		       const struct error *err)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

	g_hash_table_insert(crew->failures, (void *)candidate, g_memdup2(err, sizeof(*err)));
}

/* Gives the place in the batch of the next variant to build, or false if there is none. */
static bool claim_build(struct crew *crew, unsigned *place)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

	while (!crew->is_ending && crew->next_to_build < crew->count &&
	       crew->next_to_build >= crew->claimed + BUILDS_AHEAD * crew->builders->len)
		g_cond_wait(&crew->changed, &crew->lock);
	*place = crew->next_to_build++;
	return !crew->is_ending && *place < crew->count;
}

static void advance(struct crew *crew, struct outcome *outcome, unsigned stage)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

	outcome->stage = stage;
	g_cond_broadcast(&crew->changed);
}

/* What it builds goes into the mount's cache, where a station finds it. */
static void *build_variants(void *data)
{
	struct member *member = data;
	struct crew *crew = member->crew;
	struct error err;

	progress_mute_thread();
	for (unsigned place; claim_build(crew, &place);) {
		g_autoptr(GArray) variant =
			sweeps_at(crew->sweeps, crew->batch[place].candidate->combination);

		if (!trial_build(&member->station->job, variant, &err))
			crew_note_failure(crew, crew->batch[place].candidate, &err);
		advance(crew, &crew->batch[place], BUILT);
	}
	return NULL;
}

static struct outcome *first_built(const struct crew *crew)
{
	unsigned end = crew->builders->len ? MIN(crew->next_to_build, crew->count) : crew->count;

	for (unsigned place = crew->next_to_take; place < end; place++)
		if (crew->batch[place].stage == BUILT)
			return &crew->batch[place];
	return NULL;
}

/*
 * Returns a variant that is built, with its error if that is known; or NULL. One that takes long to
 * build holds up no others.
 */
static struct outcome *claim_trial(struct crew *crew, double *best)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
	struct outcome *outcome = NULL;

	while (!crew->is_ending && crew->claimed < crew->count && !(outcome = first_built(crew)))
		g_cond_wait(&crew->changed, &crew->lock);
	if (!outcome)
		return NULL;

	const struct error *failure = g_hash_table_lookup(crew->failures, outcome->candidate);
	if (failure)
		outcome->error = *failure;
	outcome->stage = CLAIMED;
	crew->claimed++;
	g_cond_broadcast(&crew->changed);
	*best = crew->best;
	return outcome;
}

/* Returns NULL after an error that ends the sweep. */
static json_t *try_variant(const struct member *member, struct outcome *outcome, double best)
{
	struct crew *crew = member->crew;
	g_autoptr(GArray) variant = sweeps_at(crew->sweeps, outcome->candidate->combination);
	struct error *err = &outcome->error;
	json_t *figures =
		err->code ? NULL : trial_run(member->station, variant, crew->reference, best, err);

	if (figures)
		crew_note_time(crew, result_number(figures, "median_us"));
	else if (trial_error_is_general(err))
		return NULL;
	else
		figures = json_pack("{ss so}", "status", err->code == DIFFERS ? "wrong" : "failed",
				    "message", json_from_text(err->text));
	json_object_set_new(figures, "directory",
			    json_from_text(member->station->job.where.device));
	return crew->client.keep(crew->client.data, outcome->candidate, figures, err);
}

static void *try_variants(void *data)
{
	struct member *member = data;
	double best;

	progress_mute_thread();
	for (struct outcome *outcome; (outcome = claim_trial(member->crew, &best));) {
		outcome->result = try_variant(member, outcome, best);
		advance(member->crew, outcome, TRIED);
	}
	return NULL;
}

static void start_all(GArray *members, const char *name, GThreadFunc run)
{
	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = &g_array_index(members, struct member, i);

		member->thread = thread_start(name, run, member);
	}
}

static void join_all(GArray *members)
{
	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = &g_array_index(members, struct member, i);

		if (member->thread)
			g_thread_join(g_steal_pointer(&member->thread));
	}
}

/* They are taken in the batch's order, whatever that of their trials. */
static struct outcome *await_outcome(struct crew *crew)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

	while (crew->batch[crew->next_to_take].stage != TRIED)
		g_cond_wait(&crew->changed, &crew->lock);
	return &crew->batch[crew->next_to_take++];
}

static bool take_outcomes(struct crew *crew, struct error *err)
{
	for (unsigned i = 0; i < crew->count; i++) {
		struct outcome *outcome = await_outcome(crew);

		if (!outcome->result) {
			*err = outcome->error;
			return false;
		}
		if (!crew->client.take(crew->client.data, outcome->candidate,
				       g_steal_pointer(&outcome->result), err))
			return false;
	}
	return true;
}

static bool try_batch(struct crew *crew, struct candidate **candidates, unsigned count,
		      struct error *err)
{
	g_autofree struct outcome *batch = g_new0(struct outcome, count);

	for (unsigned i = 0; i < count; i++)
		batch[i] = (struct outcome){ candidates[i], crew->builders->len ? UNBUILT : BUILT };
	crew->batch = batch;
	crew->count = count;
	crew->next_to_build = crew->next_to_take = crew->claimed = 0;
	crew->is_ending = false;
	start_all(crew->builders, "build", build_variants);
	crew->is_prepared =
		crew->is_prepared || crew->client.prepare(crew->client.data, &crew->reference, err);
	if (crew->is_prepared && first_station(crew)->is_cpu)
		join_all(crew->builders);
	if (crew->is_prepared)
		start_all(crew->testers, "try", try_variants);

	bool tried = crew->is_prepared && take_outcomes(crew, err);
	g_mutex_lock(&crew->lock);
	crew->is_ending = true;
	g_cond_broadcast(&crew->changed);
	g_mutex_unlock(&crew->lock);
	join_all(crew->builders);
	join_all(crew->testers);
	for (unsigned i = 0; i < count; i++)
		json_decref(batch[i].result);
	return tried;
}

bool crew_try(struct crew *crew, const GPtrArray *candidates, struct error *err)
{
	/* On a CPU, compilers would disturb the times, so building and timing take turns. */
	unsigned most = first_station(crew)->is_cpu && crew->builders->len
				? BUILDS_AHEAD * crew->builders->len
				: LARGEST_BATCH;

	for (unsigned done = 0; done < candidates->len; done += most)
		if (!try_batch(crew, (struct candidate **)candidates->pdata + done,
			       MIN(most, candidates->len - done), err))
			return false;
	return true;
}
