#include "engine/profile.h"

#include "async/task.h"
#include "base/clock.h"
#include "base/words.h"

#include <inttypes.h>

#define KEPT_ACTIVITIES 100000
#define BLOCK_ACTIVITIES 1000
#define MAX_NAMES 10000

struct row {
	struct activity total; /* its kind and name are the row's key */
	uint64_t count;
	int64_t shortest, longest;
};

struct profile {
	const struct settings *settings;
	GHashTable *names; /* the strings that rows and activities borrow */
	GHashTable *rows;
	GPtrArray *blocks; /* arrays of activities, oldest first; only the last one changes */
};

/* A profile as it was at one moment, for another thread to write up. */
struct report {
	GString *text;
	const char *title;
	GArray *rows;
	GPtrArray *blocks;
};

const char *const activity_names[] = { "launch", "build", "allocate", "upload", "download",
				       "copy",	 "fill",  "load",     "save" };

static unsigned hash_activity(const void *data)
{
	const struct activity *activity = data;

	return g_direct_hash(activity->name) + activity->kind;
}

static gboolean is_same_row(const void *a, const void *b)
{
	const struct activity *first = a, *second = b;

	return first->kind == second->kind && first->name == second->name;
}

static void fill_in(struct profile *profile)
{
	profile->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	profile->rows = g_hash_table_new_full(hash_activity, is_same_row, g_free, NULL);
	profile->blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void empty(struct profile *profile)
{
	g_ptr_array_unref(profile->blocks);
	g_hash_table_unref(profile->rows);
	g_hash_table_unref(profile->names);
}

struct profile *profile_create(const struct settings *settings)
{
	struct profile *profile = g_new(struct profile, 1);

	profile->settings = settings;
	fill_in(profile);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	empty(profile);
	g_free(profile);
}

void profile_clear(struct profile *profile)
{
	empty(profile);
	fill_in(profile);
}

static const char *keep_name(struct profile *profile, const char *name)
{
	char *kept = g_hash_table_lookup(profile->names, name);

	if (!kept && g_hash_table_size(profile->names) >= MAX_NAMES)
		return "(others)";
	if (!kept)
		g_hash_table_add(profile->names, kept = g_strdup(name));
	return kept;
}

static void count(struct profile *profile, const struct activity *activity)
{
	struct row *row = g_hash_table_lookup(profile->rows, activity);
	int64_t duration = activity_duration(activity);

	if (!row) {
		row = g_memdup2(&(struct row){ *activity, 1, duration, duration }, sizeof(*row));
		g_hash_table_add(profile->rows, row);
		return;
	}
	row->count++;
	row->total.bytes += activity->bytes;
	row->total.host_time += activity->host_time;
	if (activity->device_time != NO_DEVICE_TIME)
		row->total.device_time += activity->device_time;
	row->shortest = MIN(row->shortest, duration);
	row->longest = MAX(row->longest, duration);
}

static GArray *block_with_room(GPtrArray *blocks)
{
	if (!blocks->len || ((GArray *)blocks->pdata[blocks->len - 1])->len == BLOCK_ACTIVITIES) {
		if (blocks->len > KEPT_ACTIVITIES / BLOCK_ACTIVITIES)
			g_ptr_array_remove_index(blocks, 0);
		g_ptr_array_add(blocks, g_array_new(FALSE, FALSE, sizeof(struct activity)));
	}
	return blocks->pdata[blocks->len - 1];
}

void profile_add(struct profile *profile, const struct activity *activity)
{
	struct activity kept = *activity;

	kept.name = keep_name(profile, activity->name);
	kept.track = keep_name(profile, activity->track);
	count(profile, &kept);
	g_array_append_val(block_with_room(profile->blocks), kept);
}

int64_t profile_begin(const struct profile *profile)
{
	return profile->settings->profile ? clock_nanoseconds() : 0;
}

void profile_end(struct profile *profile, int64_t start, enum activity_kind kind, const char *name,
		 uint64_t bytes)
{
	if (start)
		profile_add(profile,
			    &(struct activity){ kind, name, activity_names[kind], bytes, start,
						clock_nanoseconds() - start, NO_DEVICE_TIME });
}

/* Waits while `write` is called with a struct report. */
static WAITS void write_up(const struct profile *profile, void (*write)(void *report),
			   GString *text, const char *title)
{
	G_GNUC_UNUSED g_autoptr(GHashTable) borrowed_names = g_hash_table_ref(profile->names);
	g_autoptr(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(struct row),
						   g_hash_table_size(profile->rows));
	g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	GHashTableIter iterator;
	void *row;

	g_hash_table_iter_init(&iterator, profile->rows);
	while (g_hash_table_iter_next(&iterator, &row, NULL))
		g_array_append_vals(rows, row, 1);
	for (unsigned i = 0; i < profile->blocks->len; i++) {
		GArray *block = profile->blocks->pdata[i];

		g_ptr_array_add(blocks, block->len < BLOCK_ACTIVITIES ? g_array_copy(block)
								      : g_array_ref(block));
	}
	task_offload(write, &(struct report){ text, title, rows, blocks });
}

static GArray *latest_activities(const struct report *report)
{
	GArray *activities = g_array_new(FALSE, FALSE, sizeof(struct activity));

	for (unsigned i = 0; i < report->blocks->len; i++) {
		const GArray *block = report->blocks->pdata[i];

		g_array_append_vals(activities, block->data, block->len);
	}
	if (activities->len > KEPT_ACTIVITIES)
		g_array_remove_range(activities, 0, activities->len - KEPT_ACTIVITIES);
	return activities;
}

static void write_timeline(void *data)
{
	const struct report *report = data;
	g_autoptr(GArray) activities = latest_activities(report);

	timeline_append(report->text, activities, report->title);
}

WAITS void profile_append_timeline(GString *text, const struct profile *profile, const char *title)
{
	write_up(profile, write_timeline, text, title);
}

static int compare_durations(const void *a, const void *b)
{
	int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

/* From each row to an array of the durations that are still kept. */
static GHashTable *gather_durations(const GArray *activities)
{
	GHashTable *by_row = g_hash_table_new_full(hash_activity, is_same_row, NULL,
						   (GDestroyNotify)g_array_unref);

	for (unsigned i = 0; i < activities->len; i++) {
		struct activity *activity = &g_array_index(activities, struct activity, i);
		GArray *durations = g_hash_table_lookup(by_row, activity);
		int64_t duration = activity_duration(activity);

		if (!durations) {
			durations = g_array_new(FALSE, FALSE, sizeof(duration));
			g_hash_table_insert(by_row, activity, durations);
		}
		g_array_append_val(durations, duration);
	}
	return by_row;
}

static int64_t median(GArray *durations)
{
	if (!durations)
		return NO_DEVICE_TIME;
	g_array_sort(durations, compare_durations);
	return (g_array_index(durations, int64_t, (durations->len - 1) / 2) +
		g_array_index(durations, int64_t, durations->len / 2)) /
	       2;
}

/* By kind, and then what took longest first. */
static int compare_rows(const void *a, const void *b)
{
	const struct activity *first = a, *second = b;

	if (first->kind != second->kind)
		return (int)first->kind - (int)second->kind;
	return compare_durations(&(int64_t){ activity_duration(second) },
				 &(int64_t){ activity_duration(first) });
}

static void append_time(GString *text, int64_t nanoseconds)
{
	if (nanoseconds == NO_DEVICE_TIME)
		g_string_append_printf(text, " %11s", "-");
	else
		g_string_append_printf(text, " %11.2f", (double)nanoseconds / 1000);
}

static void write_table(void *data)
{
	const struct report *report = data;
	g_autoptr(GArray) activities = latest_activities(report);
	g_autoptr(GHashTable) durations = gather_durations(activities);
	GString *text = report->text;

	g_array_sort(report->rows, compare_rows);
	g_string_append_printf(text, "%-8s %7s %11s %11s %11s %11s %11s %11s  %s\n", "kind",
			       "count", "host_us", "device_us", "min_us", "median_us", "max_us",
			       "bytes", "name");
	for (unsigned i = 0; i < report->rows->len; i++) {
		const struct row *row = &g_array_index(report->rows, struct row, i);

		g_string_append_printf(text, "%-8s %7" PRIu64, activity_names[row->total.kind],
				       row->count);
		append_time(text, row->total.host_time);
		append_time(text, row->total.device_time);
		append_time(text, row->shortest);
		append_time(text, median(g_hash_table_lookup(durations, row)));
		append_time(text, row->longest);
		g_string_append_printf(text, " %11" PRIu64 "  ", row->total.bytes);
		text_append_escaped(text, row->total.name);
		g_string_append_c(text, '\n');
	}
}

WAITS void profile_append_table(GString *text, const struct profile *profile)
{
	bool is_unused = !profile->blocks->len && !profile->settings->profile;

	write_up(profile, write_table, text, NULL);
	if (is_unused)
		g_string_append(text, "# Nothing is recorded until: echo set profile on > ctl\n");
}
