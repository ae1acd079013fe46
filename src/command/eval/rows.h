/* Work along one axis of an array. */
#pragma once

#include "command/eval/formula.h"

/* The rows that a function works along: its argument's, with that axis last. */
struct rows {
	const struct formula *formula;
	unsigned axis;	    /* that was moved */
	unsigned split;	    /* the axes from here on make a row */
	struct shape shape; /* of the result, with the rows last */
	uint64_t count, length;
};

/* The call's second argument is the axis. With `is_flat`, the whole array is one row. */
bool rows_find(const struct call_site *call, bool is_flat, struct rows *rows);

/* Rows that lie in an array one after another. */
struct rows rows_of_array(struct evaluation *evaluation, struct stored *array, uint64_t count,
			  uint64_t length);

/* Gives a result the order of axes that the argument had. `array` may be NULL. */
const struct formula *rows_put_back(struct evaluation *evaluation, const struct rows *rows,
				    struct stored *array);

/* counting.c: returns their running sums, or NULL. */
struct stored *rows_scan(struct evaluation *evaluation, const struct rows *rows);
