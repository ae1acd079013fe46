#include "base/error.h"

#include <string.h>

void error_set(struct error *err, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(err->text, sizeof(err->text), format, arguments);
	va_end(arguments);
	err->code = code;
}

void error_prefix(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *where = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *cause = g_strdup(err->text);
	error_set(err, err->code, "%s: %s", where, cause);
}

void error_append(struct error *err, const char *format, ...)
{
	size_t used = strlen(err->text);
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(err->text + used, sizeof(err->text) - used, format, arguments);
	va_end(arguments);
}
