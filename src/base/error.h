/* A failure, as a system call reports it and as a person reads it. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

struct error {
	int code;
	char text[1024];
};

void error_set(struct error *err, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "WHERE: " before the text. */
void error_prefix(struct error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

void error_append(struct error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same as expressions that are false, for "return fail(...)". */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_within(...) (error_prefix(__VA_ARGS__), false)
#define fail_errno(err, what) fail(err, errno, "%s: %s", what, g_strerror(errno))
