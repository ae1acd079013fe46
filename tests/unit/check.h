#pragma once

#include "base/error.h"

#include <stdint.h>
#include <string.h>

/* Asserts that a call failed with this code, and a text that holds `words`. */
#define assert_fails(succeeded, err, expected_code, words)                                         \
	do {                                                                                       \
		g_assert_false(succeeded);                                                         \
		if (!strstr((err).text, words))                                                    \
			g_assert_cmpstr((err).text, ==, words);                                    \
		g_assert_cmpint((err).code, ==, expected_code);                                    \
	} while (0)

#define assert_succeeds(succeeded, err) g_assert_cmpstr((succeeded) ? "" : (err).text, ==, "")

static inline unsigned random_below(unsigned limit)
{
	return g_test_rand_int_range(0, (int)limit);
}

static inline guint64 random_bits(void)
{
	return (guint64)(guint32)g_test_rand_int() << 32 | (guint32)g_test_rand_int();
}

/* A file in that folder of tests/images. */
static inline GBytes *test_image(const char *folder, const char *name)
{
	g_autofree char *path = g_test_build_filename(G_TEST_DIST, "images", folder, name, NULL);
	char *data;
	size_t size;

	g_assert_true(g_file_get_contents(path, &data, &size, NULL));
	return g_bytes_new_take(data, size);
}
