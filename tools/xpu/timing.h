/* The time that a job's kernels take on the device. */
#pragma once

#include "format/json.h"
#include "job.h"
#include "sensor.h"

/* What is known of timing on one job's device. It starts zeroed. */
struct stopwatch {
	bool is_ready;
	bool has_event_cost; /* see event_cost.h */
	double empty_time;   /* of a kernel that does nothing, in microseconds */
	uint64_t flush_size;
	double peak_bandwidth;	/* in GB/s; 0 unless --bytes was given */
	double peak_arithmetic; /* in GFLOP/s; 0 unless --flops was given, and the device can build
				 */
	struct sensor *sensor;	/* or NULL */
};

/* In microseconds. */
struct timing {
	unsigned count;
	double least, median, most;
	double spread;		/* the range of the middle half of the times */
	double uncertainty;	/* of the median */
	bool has_slowed;	/* the later times are clearly longer than the earlier */
	const char *throttling; /* why the device lowered its clock meanwhile; or NULL */
};

/* Measures what it needs to know, once. The context has `profile` on. */
bool stopwatch_prepare(struct stopwatch *stopwatch, struct job *job, struct error *err);

/* Before the first launch of a staged job: keeps a copy of the inputs that it may change. */
bool timing_keep_inputs(struct job *job, struct error *err);

/* After that launch. Sampling ends early if every time is well above `best`. */
bool timing_measure(struct timing *timing, struct job *job, const struct stopwatch *stopwatch,
		    double best, struct error *err);

/* Reads trace.json, which has every launch, since the file `profile` has no quartiles. */
json_t *profile_read(const struct job *job, struct error *err);

/* The device times in trace.json of this kind of work, whose names start so. */
GArray *profile_list_times(const json_t *profile, const char *kind, const char *name_start);

/* `times` are doubles, in the order in which they were taken. There is at least one. */
struct timing timing_summarize(const GArray *times);
