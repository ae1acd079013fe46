#include "engine/failure.h"

static uint64_t reports;

struct failure *failure_create(const struct error *error, struct failure *cause)
{
	struct failure *failure = g_new(struct failure, 1);

	*failure = (struct failure){ 1, *error, .cause = cause ? failure_ref(cause) : NULL };
	return failure;
}

struct failure *failure_ref(struct failure *failure)
{
	failure->references++;
	return failure;
}

/* A chain of causes may be too long to recurse over. */
void failure_unref(struct failure *failure)
{
	while (failure && !--failure->references) {
		g_autofree struct failure *freed = failure;

		failure = freed->cause;
	}
}

void failure_report(struct failure *failure)
{
	reports++;
	for (; failure && !failure->reported_at; failure = failure->cause)
		failure->reported_at = reports;
}

uint64_t failure_clock(void)
{
	return reports;
}
