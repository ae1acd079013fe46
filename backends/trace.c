#include "trace.h"

#include "backend.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_TEXT 60

static const _Atomic uint32_t never;
const _Atomic uint32_t *tracing = &never;
_Thread_local bool trace_is_polling;

static void append_value(GString *line, struct traced traced)
{
	if (traced.kind == TRACED_NUMBER) {
		g_string_append_printf(line, "%" PRId64, traced.value);
	} else if (!traced.value) {
		g_string_append(line, "NULL");
	} else if (traced.kind == TRACED_ADDRESS) {
		g_string_append_printf(line, "0x%" PRIx64, traced.value);
	} else {
		g_autofree char *start = g_strndup(from_handle(traced.value), LONGEST_TEXT);
		g_autofree char *escaped = g_strescape(start, NULL);

		g_string_append_printf(line, "\"%s\"", escaped);
	}
}

void trace_call(const char *function, const struct traced *values)
{
	static _Thread_local unsigned last_line;
	const char *member = strrchr(function, '.');
	g_autoptr(GString) line = g_string_new(member ? member + 1 : function);

	for (const struct traced *argument = values + 1; argument->kind; argument++) {
		g_string_append(line, argument == values + 1 ? "(" : ", ");
		append_value(line, *argument);
	}
	g_string_append(line, ") = ");
	append_value(line, values[0]);
	if (!trace_is_polling || g_string_hash(line) != last_line)
		dprintf(TRACE_FD, "%s\n", line->str);
	last_line = g_string_hash(line);
}
