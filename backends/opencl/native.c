/*
 * Native code, as the server keeps it. A driver's binary does not hold all that its options did:
 * PoCL flushes denormal numbers, and NVIDIA compiles its PTX, by the options given at loading. So
 * where there are any, they come before the binary, after OPTIONS_MAGIC and up to a NUL.
 */
#include "opencl.h"

#include "format/image/bytes.h"

#include <string.h>

#define OPTIONS_MAGIC "XPUFSOPT"

GBytes *native_pack(GBytes *binary, const char *options)
{
	if (!*options)
		return g_bytes_ref(binary);

	GString *packed = g_string_new(OPTIONS_MAGIC);
	g_string_append_len(packed, options, (gssize)strlen(options) + 1);
	g_string_append_len(packed, g_bytes_get_data(binary, NULL),
			    (gssize)g_bytes_get_size(binary));
	return g_string_free_to_bytes(packed);
}

GBytes *native_unpack(GBytes *native, const char **options)
{
	*options = bytes_start_with(native, OPTIONS_MAGIC)
			   ? bytes_string(native, strlen(OPTIONS_MAGIC))
			   : NULL;
	if (!*options) {
		*options = "";
		return g_bytes_ref(native);
	}

	/* A copy, since drivers expect it to be aligned. */
	size_t start = strlen(OPTIONS_MAGIC) + strlen(*options) + 1;
	return g_bytes_new((const char *)g_bytes_get_data(native, NULL) + start,
			   g_bytes_get_size(native) - start);
}
