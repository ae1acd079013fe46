#include "format/image/bytes.h"

#include <string.h>

/* Far more than any name or list of options, so that looking for the end is quick. */
#define LONGEST_STRING 65536

static const char *region(GBytes *bytes, uint64_t offset, uint64_t size)
{
	size_t total;
	const char *data = g_bytes_get_data(bytes, &total);

	return offset > total || size > total - offset ? NULL : data ? data + offset : "";
}

bool bytes_read(GBytes *bytes, uint64_t offset, void *value, size_t size)
{
	const char *data = region(bytes, offset, size);

	return data && memcpy(value, data, size);
}

bool bytes_start_with(GBytes *bytes, const char *magic)
{
	const char *data = region(bytes, 0, strlen(magic));

	return data && !memcmp(data, magic, strlen(magic));
}

GBytes *bytes_slice(GBytes *bytes, uint64_t offset, uint64_t size)
{
	if (!region(bytes, offset, size))
		return NULL;
	return size ? g_bytes_new_from_bytes(bytes, offset, size) : g_bytes_new(NULL, 0);
}

const char *bytes_string(GBytes *bytes, uint64_t offset)
{
	const char *data = region(bytes, offset, 1);

	return data && memchr(data, '\0', MIN(g_bytes_get_size(bytes) - offset, LONGEST_STRING))
		       ? data
		       : NULL;
}

char *bytes_text(GBytes *bytes)
{
	return g_strndup(region(bytes, 0, 0), g_bytes_get_size(bytes));
}
