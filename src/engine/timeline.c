/* A profile as `trace.json`. */
#include "engine/profile.h"

#include "format/json.h"

#include <inttypes.h>

/* Slices of one thread must not overlap, so a track takes as many threads as it needs. */
struct thread {
	unsigned id;
	int64_t busy_until;
};

struct timeline {
	GString *text;
	GHashTable *tracks; /* arrays of struct thread, by name */
	unsigned thread_count;
	int64_t origin;
};

static void append_name(GString *text, const char *kind, unsigned thread, const char *name)
{
	g_string_append_printf(
		text,
		"{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":1,\"tid\":%u,\"args\":{\"name\":", kind,
		thread);
	text_append_json(text, json_from_text(name));
	g_string_append(text, "}}");
}

static struct thread *free_thread(struct timeline *timeline, const struct activity *activity)
{
	GArray *threads = g_hash_table_lookup(timeline->tracks, activity->track);

	if (!threads) {
		threads = g_array_new(FALSE, FALSE, sizeof(struct thread));
		g_hash_table_insert(timeline->tracks, (char *)activity->track, threads);
	}
	for (unsigned i = 0; i < threads->len; i++)
		if (g_array_index(threads, struct thread, i).busy_until <= activity->start)
			return &g_array_index(threads, struct thread, i);

	/* Thread 1 would be taken for the process's main one. */
	struct thread added = { .id = ++timeline->thread_count + 1 };
	g_array_append_val(threads, added);
	append_name(g_string_append(timeline->text, ",\n"), "thread", added.id, activity->track);
	return &g_array_index(threads, struct thread, threads->len - 1);
}

static void append_slice(struct timeline *timeline, const struct activity *activity)
{
	struct thread *thread = free_thread(timeline, activity);
	const char *kind = activity_names[activity->kind];
	g_autofree char *title = activity->kind == ACTIVITY_LAUNCH
					 ? g_strdup(activity->name)
					 : g_strjoin(" ", kind, activity->name, NULL);
	/* Some versions of Perfetto round down, and drop a slice that then overlaps by 1 ns. */
	int64_t shown_duration = MAX(activity_duration(activity) - 1, 0);

	thread->busy_until = activity->start + activity_duration(activity);
	text_append_json(g_string_append(timeline->text, ",\n{\"ph\":\"X\",\"name\":"),
			 json_from_text(title));
	g_string_append_printf(
		timeline->text,
		",\"cat\":\"%s\",\"pid\":1,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f,"
		"\"args\":{\"host_us\":%.3f,\"bytes\":%" PRIu64 "}}",
		kind, thread->id, (double)(activity->start - timeline->origin) / 1000,
		(double)shown_duration / 1000, (double)activity->host_time / 1000, activity->bytes);
}

static int compare_starts(const void *a, const void *b)
{
	int64_t first = ((const struct activity *)a)->start;
	int64_t second = ((const struct activity *)b)->start;

	return (first > second) - (first < second);
}

void timeline_append(GString *text, GArray *activities, const char *title)
{
	g_autoptr(GHashTable) tracks =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	struct timeline timeline = { text, tracks };

	g_array_sort(activities, compare_starts);
	if (activities->len)
		timeline.origin = g_array_index(activities, struct activity, 0).start;
	append_name(g_string_append(text, "{\"traceEvents\":[\n"), "process", 1, title);
	for (unsigned i = 0; i < activities->len; i++)
		append_slice(&timeline, &g_array_index(activities, struct activity, i));
	g_string_append(text, "\n]}\n");
}
