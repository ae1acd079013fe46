/* Names that only one holder can have at a time, among all of a user's processes. */
#pragma once

/*
 * Returns a descriptor that holds the name until it is closed, or -1. If another has the name,
 * errno is EADDRINUSE. Any user could take a name, so nothing may depend on getting it.
 */
int claim_take(const char *name);
