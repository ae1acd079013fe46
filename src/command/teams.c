#include "command/teams.h"

#include "base/units.h"

#include <inttypes.h>

/* For loops. Wider groups gain nothing, and make the last one more wasteful. */
#define LOOP_THREADS 256
/* The hardware threads that one compute unit keeps in flight, near enough. */
#define GPU_THREADS_IN_A_UNIT 8

static uint64_t limited(uint64_t value, uint64_t limit)
{
	return MAX(limit ? MIN(value, limit) : value, 1);
}

static uint64_t most_threads(const struct signature *signature, const struct device_info *device,
			     const struct settings *settings)
{
	return limited(limited(MIN(signature->limits.max_group, device->max_group_sizes[0]),
			       settings->omp_thread_limit),
		       signature->max_threads);
}

static uint64_t default_teams(const struct signature *signature, const struct device_info *device,
			      const struct settings *settings)
{
	uint64_t teams = signature->traits & KERNEL_REDUCES
				 ? device->compute_units / settings->omp_reduction_rate
				 : device->compute_units * settings->omp_subscription_rate;

	if (signature->traits & KERNEL_ONE_TEAM)
		return 1;
	return limited(settings->omp_teams ? settings->omp_teams : teams, signature->max_teams);
}

/* A loop too small to occupy the device gets thinner groups, and so more hardware threads. */
static uint64_t loop_threads(const struct triple *trips, const struct signature *signature,
			     const struct device_info *device, const struct settings *settings)
{
	uint64_t most = most_threads(signature, device, settings),
		 width = MAX(signature->limits.group_step, 1);
	uint64_t threads = MIN(most, settings->driver_groups && signature->limits.suggested_group
					     ? signature->limits.suggested_group
					     : LOOP_THREADS);
	double wanted = (double)device->compute_units *
			(device->kind == DEVICE_CPU ? 1 : GPU_THREADS_IN_A_UNIT) *
			(double)settings->omp_thin_percent / 100;
	double rows = 1;

	if (settings->omp_thread_limit)
		return most;
	for (unsigned axis = 1; axis < trips->count; axis++)
		rows *= (double)trips->size[axis];
	/* Halving keeps the sizes few, since a CPU runtime compiles for each. */
	while (threads > width &&
	       (threads / 2 >= trips->size[0] ||
		rows * (double)divide_up(trips->size[0], threads) < device->compute_units))
		threads /= 2;
	while (threads > 1 && threads <= width &&
	       rows * (double)divide_up(trips->size[0], threads / 2) < wanted)
		threads /= 2;
	return threads;
}

void teams_choose(struct extents *extents, const struct signature *signature,
		  const struct device_info *device, const struct settings *settings)
{
	const struct triple *trips = &extents->loop;
	bool sized = extents->local.count || signature->required_group[0];
	/* Such a kernel strides through the loop with however many teams it has. */
	bool strides = signature->traits & (KERNEL_REDUCES | KERNEL_ONE_TEAM) &&
		       !(signature->traits & KERNEL_ITEM_FOR_EACH);

	/* A driver that chooses at the launch needs the exact count. */
	if (trips->count && !sized && !strides && settings->driver_groups &&
	    !signature->limits.suggested_group && !settings->omp_thread_limit) {
		extents->global = *trips;
		return;
	}
	if (!sized)
		extents->local = (struct triple){
			1,
			{ trips->count ? loop_threads(trips, signature, device, settings)
				       : most_threads(signature, device, settings) }
		};
	if (trips->count && !strides) {
		extents->cover = *trips;
		return;
	}

	uint64_t threads =
		extents->local.count ? extents->local.size[0] : signature->required_group[0];
	extents->groups = (struct triple){ 1, { default_teams(signature, device, settings) } };
	if (trips->count)
		extents->groups.size[0] =
			MIN(extents->groups.size[0], divide_up(trips->size[0], MAX(threads, 1)));
	for (unsigned axis = 1; axis < trips->count; axis++)
		if (!trips->size[axis])
			extents->groups.size[0] = 0;
}

bool teams_check(const struct geometry *geometry, const struct signature *signature,
		 struct error *err)
{
	uint64_t teams = geometry->groups[0] * geometry->groups[1] * geometry->groups[2];
	uint64_t threads = (uint64_t)geometry->local[0] * geometry->local[1] * geometry->local[2];

	if (signature->max_teams && teams > signature->max_teams)
		return fail(err, EINVAL,
			    "this reduction has at most %" PRIu64 " teams, not %" PRIu64,
			    signature->max_teams, teams);
	if (signature->max_threads && threads > signature->max_threads)
		return fail(err, EINVAL,
			    "this reduction has at most %" PRIu64
			    " threads in a team, not %" PRIu64,
			    signature->max_threads, threads);
	return true;
}
