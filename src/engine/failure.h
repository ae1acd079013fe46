/* Why a queue has stopped, and whether anyone has been told. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct failure {
	unsigned references;
	int code;
	uint64_t reported_at;  /* by failure_clock(); 0 until it is reported */
	struct failure *cause; /* of the queue that this one was waiting for; or NULL */
	char text[];
};

/* `cause` may be NULL. */
struct failure *failure_create(const struct error *error, struct failure *cause);
struct failure *failure_ref(struct failure *failure);
void failure_unref(struct failure *failure);

struct error failure_error(const struct failure *failure);

/* Notes that a user has been told of it, and so of its cause. */
void failure_report(struct failure *failure);

/* A count that rises whenever a failure is reported. */
uint64_t failure_clock(void);

/* Whether nobody had been told of it at that time. */
static inline bool failure_was_unreported(const struct failure *failure, uint64_t time)
{
	return !failure->reported_at || failure->reported_at > time;
}
