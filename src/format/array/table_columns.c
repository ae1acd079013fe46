/* Which columns of a table are wanted. */
#include "format/array/table.h"

#include <inttypes.h>
#include <string.h>

#define NAMES_SHOWN 12

char *table_name(const struct table *table, uint64_t index)
{
	if (!table->names || index >= table->names->len)
		return g_strdup("");

	struct cell cell = g_array_index(table->names, struct cell, index);
	GString *name = g_string_new_len(cell.text, (gssize)cell.length);
	if (cell.was_quoted)
		g_string_replace(name, "\"\"", "\"", 0);
	return g_string_free(name, FALSE);
}

static bool fail_unknown(const struct table *table, const char *word, struct error *err)
{
	if (!table->width)
		return fail(err, EINVAL, "it is empty, and so has no column '%.80s'", word);
	error_set(err, EINVAL, "it has no column '%.80s': give numbers from 1 to %" PRIu64, word,
		  table->width);
	for (uint64_t i = 0; table->names && i < table->names->len && i <= NAMES_SHOWN; i++) {
		g_autofree char *name = table_name(table, i);

		error_append(err, "%s %.40s", i ? "," : ", or names of",
			     i < NAMES_SHOWN ? name : "...");
	}
	return false;
}

/* Returns how many columns have the name. `index` is the last of them. */
static unsigned find_named(const struct table *table, const char *word, uint64_t *index)
{
	unsigned count = 0;

	for (uint64_t i = 0; *word && table->names && i < MIN(table->names->len, table->width);
	     i++) {
		g_autofree char *name = table_name(table, i);

		if (!strcmp(name, word)) {
			*index = i;
			count++;
		}
	}
	return count;
}

static bool parse_position(const struct table *table, const char *text, uint64_t *index)
{
	guint64 position = 0;
	bool parsed = table->width &&
		      g_ascii_string_to_unsigned(text, 10, 1, table->width, &position, NULL);

	*index = position - 1;
	return parsed;
}

/* A word is a name, or else a number from 1, or a range of those such as 2-5. */
static bool choose(struct table *table, const char *word, struct error *err)
{
	const char *dash = strchrnul(word, '-');
	g_autofree char *start = g_strndup(word, dash - word);
	uint64_t first = 0, last;
	unsigned named = find_named(table, word, &first);

	if (named > 1)
		return fail(err, EINVAL, "%u columns are named '%.80s': give a number", named,
			    word);
	if (named)
		last = first;
	else if (!parse_position(table, start, &first) ||
		 !parse_position(table, *dash ? dash + 1 : start, &last) || last < first)
		return fail_unknown(table, word, err);
	if (table->chosen->len + (last - first) >= table->width)
		return fail(err, EINVAL, "columns= has a column twice");
	for (; first <= last; first++)
		g_array_append_vals(table->chosen, &(struct column){ first, table->chosen->len },
				    1);
	return true;
}

static int compare_columns(const void *one, const void *other)
{
	const struct column *a = one, *b = other;

	return (a->index > b->index) - (a->index < b->index);
}

bool table_choose_columns(struct table *table, struct error *err)
{
	const char *given = request_detail(table->request, "columns");
	g_auto(GStrv) words = given ? g_strsplit(given, ",", -1) : NULL;

	table->first_column = table->has_index;
	table->end_column = table->width;
	table->data.starts_with_text = table->is_spreadsheet && table->has_index;
	if (!given)
		return true;
	table->chosen = g_array_new(FALSE, FALSE, sizeof(struct column));
	for (char **word = words; *word; word++)
		if (!choose(table, *word, err))
			return false;
	g_array_sort(table->chosen, compare_columns);
	for (unsigned i = 1; i < table->chosen->len; i++)
		if (table_column(table, i - 1).index == table_column(table, i).index)
			return fail(err, EINVAL, "columns= has a column twice");
	if (!table->chosen->len)
		return fail_unknown(table, "", err);
	table->data.starts_with_text = table->is_spreadsheet && table_column(table, 0).index;
	return true;
}
