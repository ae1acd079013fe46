/* Where a context's time went, while the setting `profile` is on. */
#pragma once

#include "async/waits.h"
#include "model/settings.h"

enum activity_kind {
	ACTIVITY_LAUNCH,
	ACTIVITY_BUILD,
	ACTIVITY_ALLOCATE,
	ACTIVITY_UPLOAD,
	ACTIVITY_DOWNLOAD,
	ACTIVITY_COPY,
	ACTIVITY_FILL,
	ACTIVITY_LOAD,
	ACTIVITY_SAVE,
	ACTIVITY_KIND_COUNT,
};

#define NO_DEVICE_TIME (-1)

/* Times are in nanoseconds, and `start` is by clock_nanoseconds(). */
struct activity {
	enum activity_kind kind;
	const char *name;
	const char *track;
	uint64_t bytes;
	int64_t start, host_time, device_time;
};

struct profile *profile_create(const struct settings *settings);
void profile_destroy(struct profile *profile);
void profile_clear(struct profile *profile);

/* The strings are copied. */
void profile_add(struct profile *profile, const struct activity *activity);

/* Around work of the host's own. `start` is 0, and nothing is added, while the profile is off. */
int64_t profile_begin(const struct profile *profile);
void profile_end(struct profile *profile, int64_t start, enum activity_kind kind, const char *name,
		 uint64_t bytes);

WAITS void profile_append_table(GString *text, const struct profile *profile);

/* Appends the latest activities in the Trace Event Format. */
WAITS void profile_append_timeline(GString *text, const struct profile *profile, const char *title);

/* For timeline.c. */

extern const char *const activity_names[ACTIVITY_KIND_COUNT];

/* Off-thread. Sorts the activities. */
void timeline_append(GString *text, GArray *activities, const char *title);

/* On the device if it has a time there, and otherwise on the host. */
static inline int64_t activity_duration(const struct activity *activity)
{
	return activity->device_time == NO_DEVICE_TIME ? activity->host_time
						       : activity->device_time;
}
