/* The results of one call of `xpu bench`: it labels them, prints them, and keeps them for --resume.
 */
#pragma once

#include "job.h"
#include "search.h"
#include "table.h"

struct ledger {
	const struct invocation *invocation;
	const GArray *sweeps;
	json_t *label;	     /* what all its results have in common */
	GPtrArray *results;  /* so far */
	GHashTable *earlier; /* those in the file of --resume, by index */
	int file;
	struct table table;
};

/* `variants` counts the whole sweep, and `share` those to try. Finish it even if this fails. */
bool ledger_init(struct ledger *ledger, const struct job *job, const GArray *sweeps,
		 unsigned variants, unsigned share, struct error *err);
void ledger_finish(struct ledger *ledger);

/* Says, in the results from now on, what they were checked against. */
void ledger_name_reference(struct ledger *ledger, const char *name);

/* Gives the candidate its time if an earlier call has settled it. A failure settles nothing. */
bool ledger_recall(struct ledger *ledger, struct candidate *candidate, struct error *err);

/*
 * Takes over `figures`, and returns them with their label once they are in the file of --resume; or
 * NULL. Any thread may call this.
 */
json_t *ledger_keep(const struct ledger *ledger, const struct candidate *candidate, json_t *figures,
		    struct error *err);

/* Takes over the result, prints it, and gives the candidate its time. */
bool ledger_show(struct ledger *ledger, struct candidate *candidate, json_t *result,
		 struct error *err);

/* Sorts the results, and prints what follows the table. */
void ledger_conclude(struct ledger *ledger);
