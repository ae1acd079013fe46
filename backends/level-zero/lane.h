/* Events, command lists, and the lanes and graphs that are made of them. */
#pragma once

#include "level_zero.h"

/* Events that are used again. Each flushes and invalidates caches as far as the host. */
struct events {
	ze_event_pool_flags_t flags;
	unsigned pool_size;
	GPtrArray *pools, *all, *spare;
};

struct events *events_create(unsigned pool_size, bool timestamps);
void events_destroy(struct events *events);
DEFINE_AUTO(events, events_destroy)

/* Returns an event that is not signalled, or NULL. */
ze_event_handle_t events_take(struct events *events, struct error *err);
/* Nothing on the device may still be about to signal `*event`, which may be NULL, or wait for it.
 */
bool events_give_back(struct events *events, ze_event_handle_t *event, struct error *err);

/* A command list. Unless it is in order, its commands overlap wherever no barrier parts them. */
struct stream {
	ze_command_list_handle_t list;
	bool in_order;
	bool needs_barrier;
	void *scratch; /* host USM for fills, made on first use */
};

/* For one of the engines, chosen by `index`. */
ze_command_queue_desc_t queue_description(struct engines engines, unsigned index);
bool stream_open(struct stream *stream, struct engines engines, unsigned index, struct error *err);
void stream_close(struct stream *stream);

/* Signals `event` once all earlier commands have completed, and holds later ones until then. */
bool stream_signal(struct stream *stream, ze_event_handle_t event, struct error *err);
bool stream_wait(struct stream *stream, ze_event_handle_t event, struct error *err);

struct stopwatch {
	ze_event_handle_t begun;       /* lets the host see when the commands begin */
	ze_event_handle_t first, last; /* with timestamps; one command needs no `last` */
	bool has_several;
	int64_t begun_at; /* by the host's clock; 0 until it has been seen */
	uint64_t nanoseconds;
};

struct mark {
	ze_event_handle_t event;
	GSList *handovers; /* events that are in use until it has passed */
	struct stopwatch stopwatch;
};

struct lane {
	unsigned index;
	struct stream compute, copy;
	struct stream *current;	  /* the one with the latest command; NULL if all have completed */
	struct stream *recording; /* a graph's, which takes the commands instead */
	ze_command_queue_handle_t queue; /* for graphs, made on first use */
	struct events *events, *stamps;
	GSList *handovers; /* since the latest mark */
	struct mark marks[MARK_COUNT];
	const struct mark *closing_mark; /* that no command has followed, or NULL */
	struct stopwatch *stopwatch;	 /* the one that runs, or NULL */
	int64_t seen_alive_at;
};

/* Where a command is to be appended, and the event that it is to signal, which may be NULL. */
struct step {
	struct stream *stream;
	ze_event_handle_t signal;
};

/* Gives the lane's stream for that kind of engine, which now waits for all earlier commands. */
struct stream *lane_switch(struct lane *lane, bool to_copy_engine, struct error *err);
/* Orders the next command behind all earlier ones. */
bool lane_step(struct lane *lane, bool on_copy_engine, struct step *step, struct error *err);

struct lane *ze_lane_create(unsigned index, struct error *err);
bool ze_mark(struct lane *lane, unsigned mark, struct error *err);
bool ze_passed(struct lane *lane, unsigned mark, bool block, bool *passed, struct error *err);

bool ze_start_stopwatch(struct lane *lane, unsigned mark, struct error *err);
bool ze_read_stopwatch(struct lane *lane, unsigned mark, uint64_t *nanoseconds, struct error *err);
/* These follow a command, a mark and its passing. They do nothing for a stopwatch at rest. */
bool stopwatch_add(struct lane *lane, struct step *step, struct error *err);
bool stopwatch_retract(struct lane *lane, struct step step, struct error *err);
bool stopwatch_stop(struct lane *lane, struct stopwatch *stopwatch, struct error *err);
void stopwatch_glance(struct stopwatch *stopwatch);
bool stopwatch_conclude(struct lane *lane, struct stopwatch *stopwatch, struct error *err);

bool ze_capture(struct lane *lane, struct error *err);
struct graph *ze_end_capture(struct lane *lane, struct error *err);
bool ze_run_graph(struct lane *lane, struct graph *graph, struct error *err);
void ze_destroy_graph(struct graph *graph);
