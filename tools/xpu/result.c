#include "result.h"

#include "io.h"

#include <math.h>
#include <string.h>

#define LINE_START "{\"sweep\":"

const char *result_text(const json_t *result, const char *key)
{
	const char *text = json_string_value(json_object_get(result, key));

	return text ? text : "";
}

double result_number(const json_t *result, const char *key)
{
	return json_number_value(json_object_get(result, key));
}

bool result_is_ok(const json_t *result)
{
	return !strcmp(result_text(result, "status"), "ok");
}

bool result_is_failure(const json_t *result)
{
	return !strcmp(result_text(result, "status"), "failed");
}

const char *result_name(const json_t *result)
{
	return result_text(result, *result_text(result, "variant") ? "variant" : "kernel");
}

bool results_differ(const json_t *a, const json_t *b)
{
	return fabs(result_number(a, "median_us") - result_number(b, "median_us")) >
	       result_number(a, "uncertainty_us") + result_number(b, "uncertainty_us");
}

void result_release(void *result)
{
	json_decref(result);
}

GPtrArray *results_create(void)
{
	return g_ptr_array_new_with_free_func(result_release);
}

static int compare_results(const void *a, const void *b)
{
	const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
	const char *key = result_is_ok(first) ? "median_us" : "index";
	double difference = result_number(first, key) - result_number(second, key);

	if (result_is_ok(first) != result_is_ok(second))
		return result_is_ok(first) ? -1 : 1;
	return (difference > 0) - (difference < 0);
}

void results_sort(GPtrArray *results)
{
	g_ptr_array_sort(results, compare_results);
}

static bool is_result(json_t *object)
{
	const char *text;
	int shard, shards, count;

	return !json_unpack(object, "{ss ss ss ss si si si si si}", "sweep", &text, "device", &text,
			    "variant", &text, "status", &text, "index", &count, "variants", &count,
			    "share", &count, "shard", &shard, "shards", &shards) &&
	       shard >= 1 && shard <= shards &&
	       (!result_is_ok(object) || json_is_number(json_object_get(object, "median_us")));
}

bool results_parse(GPtrArray *results, const char *text, const char *path, struct error *err)
{
	unsigned number = 1;

	for (const char *end; *text; text = end + (*end != '\0'), number++) {
		end = strchrnul(text, '\n');

		size_t length = end - text;
		g_autoptr(json_t) object = json_loadb(text, length, 0, NULL);
		if (!object && !strncmp(text, LINE_START, MIN(length, strlen(LINE_START))))
			continue;
		if (!object || !is_result(object))
			return fail(err, EINVAL, "%s: line %u is not one of xpu bench --json", path,
				    number);
		g_ptr_array_add(results, g_steal_pointer(&object));
	}
	return true;
}

bool results_read(GPtrArray *results, const char *path, struct error *err)
{
	g_autoptr(GBytes) content = read_whole(path, err);

	return content &&
	       results_parse(results,
			     g_bytes_get_size(content) ? g_bytes_get_data(content, NULL) : "", path,
			     err);
}

char *result_line(const json_t *result)
{
	char *text = json_dumps(result, JSON_COMPACT | JSON_REAL_PRECISION(7));
	char *line = g_strconcat(text, "\n", NULL);

	free(text);
	return line;
}
