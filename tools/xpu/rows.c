#include "rows.h"

#include <inttypes.h>

static void end_row(struct rows *rows)
{
	if (rows->words && !rows->count++)
		rows->columns = rows->words;
	if (rows->words && rows->words != rows->columns && !rows->odd_row) {
		rows->odd_row = rows->count;
		rows->odd_columns = rows->words;
	}
	rows->words = 0;
	rows->in_word = rows->in_comment = false;
}

/* Each word with a letter or a digit is a number. */
void rows_feed(struct rows *rows, const char *text, size_t size)
{
	for (const char *end = text + size; text < end; text++) {
		if (g_ascii_isalnum(*text)) {
			rows->words += !rows->in_word && !rows->in_comment;
			rows->in_word = true;
		} else if (*text == '\n' || *text == '\r') {
			end_row(rows);
		} else {
			rows->in_comment |= *text == '#';
			rows->in_word &= *text == '.' || *text == '-' || *text == '+';
		}
	}
}

bool rows_end(struct rows *rows, uint64_t count, bool is_table, struct shape *shape,
	      struct error *err)
{
	end_row(rows);
	*shape = SHAPE_SCALAR;
	if (rows->odd_row && is_table)
		return fail(err, EINVAL,
			    "row %" PRIu64 " has %" PRIu64 " numbers, and the first has %" PRIu64
			    ": fill it in, or add :text to read one list",
			    rows->odd_row, rows->odd_columns, rows->columns);
	if (rows->odd_row || rows->count < 2 || rows->columns < 2 ||
	    rows->count * rows->columns != count)
		return shape_extend(shape, count, err);
	return shape_extend(shape, rows->count, err) && shape_extend(shape, rows->columns, err);
}
