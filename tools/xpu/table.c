#include "table.h"

#include <stdio.h>
#include <string.h>

#define TIES_NAMED 5

void table_fit(struct table *table, const json_t *result)
{
	table->width = MAX(table->width, (int)MAX(strlen(result_name(result)), strlen("kernel")));
	table->has_bandwidth |= json_object_get(result, "gb_per_s") != NULL;
	table->has_flops |= json_object_get(result, "gflop_per_s") != NULL;
	table->has_resources |= json_object_get(result, "registers") != NULL;
}

void table_print_heading(const struct table *table, bool is_sweep)
{
	printf("%-*s %8s %12s %12s %12s %8s", table->width, is_sweep ? "sweep" : "kernel",
	       "launches", "min_us", "median_us", "max_us", "spread");
	if (table->has_bandwidth)
		printf(" %9s", "GB/s");
	if (table->has_flops)
		printf(" %9s", "GFLOP/s");
	if (table->has_resources)
		printf(" %9s %7s %9s", "registers", "private", "occupancy");
	putchar('\n');
}

void table_print_row(const struct table *table, const json_t *result)
{
	if (!result_is_ok(result)) {
		printf("%-*s %s: %s\n", table->width, result_name(result),
		       result_text(result, "status"), result_text(result, "message"));
		return;
	}
	printf("%-*s %8.0f %12.2f %12.2f %12.2f %7.1f%%", table->width, result_name(result),
	       result_number(result, "launches"), result_number(result, "min_us"),
	       result_number(result, "median_us"), result_number(result, "max_us"),
	       100 * result_number(result, "spread"));
	if (table->has_bandwidth)
		printf(" %9.1f", result_number(result, "gb_per_s"));
	if (table->has_flops)
		printf(" %9.1f", result_number(result, "gflop_per_s"));
	if (table->has_resources)
		printf(" %9.0f %7.0f", result_number(result, "registers"),
		       result_number(result, "private_memory"));
	if (json_object_get(result, "occupancy"))
		printf(" %8.0f%%", 100 * result_number(result, "occupancy"));
	if (*result_text(result, "throttled"))
		printf("  throttled by %s", result_text(result, "throttled"));
	puts(json_is_true(json_object_get(result, "slowed")) ? "  slowed" : "");
}

static void print_ties(const GPtrArray *results)
{
	unsigned count = 0;

	for (unsigned i = 1; i < results->len && result_is_ok(results->pdata[i]); i++)
		if (!results_differ(results->pdata[0], results->pdata[i]) && count++ < TIES_NAMED)
			printf("%s%s", count > 1 ? "; " : "as fast within the noise: ",
			       result_name(results->pdata[i]));
	if (count > TIES_NAMED)
		printf("; and %u more", count - TIES_NAMED);
	if (count)
		putchar('\n');
}

void table_print_summary(const GPtrArray *results)
{
	const json_t *best = results->len ? results->pdata[0] : NULL;

	if (*result_text(best, "reference"))
		printf("checked against: %s\n", result_text(best, "reference"));
	if (json_object_get(best, "peak_gb_per_s"))
		printf("peak: %.1f GB/s, in a copy on the device\n",
		       result_number(best, "peak_gb_per_s"));
	if (json_object_get(best, "peak_gflop_per_s"))
		printf("peak: %.1f GFLOP/s, in multiply-adds of f32\n",
		       result_number(best, "peak_gflop_per_s"));
	if (!result_is_ok(best) || !*result_text(best, "variant"))
		return;
	print_ties(results);
	printf("best: %s (%.2f us)\n", result_name(best), result_number(best, "median_us"));
}
