/* The threads of a sweep: one for each core to build variants, and one for each device to try them.
 */
#pragma once

#include "search.h"
#include "trial.h"

struct crew_client {
	/* Called once, while the first variants are being built, and before any is tried. */
	bool (*prepare)(void *data, const GPtrArray **reference, struct error *err);
	/*
	 * Called on a device's thread as soon as it has tried a variant. Takes over `figures`,
	 * which have a status, and a message unless that is "ok". Returns the result, or NULL.
	 */
	json_t *(*keep)(void *data, const struct candidate *candidate, json_t *figures,
			struct error *err);
	/* Takes over each such result, in the order of the candidates. */
	bool (*take)(void *data, struct candidate *candidate, json_t *result, struct error *err);
	void *data;
};

/* Joins the devices that are like the station's, unless one was chosen. Returns NULL on failure. */
struct crew *crew_create(struct station *first, const GArray *sweeps, unsigned variants,
			 struct crew_client client, struct error *err);
void crew_destroy(struct crew *crew);
DEFINE_AUTO(crew, crew_destroy)

/* Tells of a variant's outcome that is already known: its time, or that it is not to be run again.
 */
void crew_note_time(struct crew *crew, double time);
void crew_note_failure(struct crew *crew, const struct candidate *candidate,
		       const struct error *err);

/* But for `keep`, the client is called on the caller's thread. */
bool crew_try(struct crew *crew, const GPtrArray *candidates, struct error *err);
