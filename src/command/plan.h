/*
 * The commands that a graph's nodes came to, and all that this depended on. While none of that has
 * changed, one command has the worker run them again.
 */
#pragma once

#include "async/waits.h"
#include "command/operation.h"

struct plan *plan_create(struct supervisor *supervisor, const char *title);
struct plan *plan_ref(struct plan *plan);
void plan_unref(struct plan *plan);
DEFINE_AUTO(plan, plan_unref)

/* Takes the operation of the next node. */
void plan_add(struct plan *plan, const struct operation *operation);

/* All the operations have been added to this queue. The plan is good unless one of them fails. */
void plan_conclude(struct plan *plan, struct queue *queue);

/* Whether the nodes would come to the same commands now, in this queue. */
bool plan_holds(const struct plan *plan, const struct queue *queue);

/* For one that holds: waits, the first time, until the worker has the commands. */
WAITS bool plan_prepare(struct plan *plan, struct error *err);

/* For one that is prepared and holds. */
void plan_replay(struct plan *plan, struct queue *queue, uint64_t count, uint64_t line);
