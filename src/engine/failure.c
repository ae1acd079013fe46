#include "engine/failure.h"

#include <string.h>

static uint64_t reports;

struct failure *failure_create(const struct error *error, struct failure *cause)
{
	size_t size = strlen(error->text) + 1;
	struct failure *failure = g_malloc(sizeof(*failure) + size);

	*failure = (struct failure){ 1, error->code, .cause = cause ? failure_ref(cause) : NULL };
	memcpy(failure->text, error->text, size);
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

struct error failure_error(const struct failure *failure)
{
	struct error error = { failure->code };

	g_strlcpy(error.text, failure->text, sizeof(error.text));
	return error;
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
