/* Stored files, against a plain array of bytes. */
#include "program/document.h"

#include "async/background.h"
#include "check.h"

#define MOST_BYTES 600000

/* Often at the edge of a piece. */
static unsigned random_offset(void)
{
	return random_below(2) ? random_below(MOST_BYTES / 2)
			       : 65535 + 65536 * random_below(3) + random_below(3);
}

static void assert_same(GBytes *taken, const uint8_t *expected, size_t size)
{
	g_autoptr(GBytes) bytes = taken;

	g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), expected, size);
}

static void test_changes(void)
{
	static uint8_t model[MOST_BYTES];
	struct entry *entry = document_create(0644);
	struct document *document = entry->object;
	size_t size = 0;

	for (int step = 0; step < 2000; step++) {
		g_autofree uint8_t *before = g_memdup2(model, sizeof(model));
		struct document *copy = random_below(2) ? document_copy(document) : NULL;
		size_t old_size = size, offset = random_offset();
		size_t count = 1 + (random_below(2) ? random_below(10) : random_offset());

		if (random_below(3)) {
			memset(model + offset, 1 + step % 255, count);
			document_write(document, offset, (char *)model + offset, count);
			size = MAX(size, offset + count);
		} else {
			size = random_below(10) ? offset : 0;
			memset(model + size, 0, sizeof(model) - size);
			document_resize(document, size);
		}
		if (copy)
			assert_same(document_join(copy), before, old_size);
		assert_same(document_read(document, 0, SIZE_MAX), model, size);
		offset = random_offset();
		assert_same(document_read(document, offset, count), model + offset,
			    offset < size ? MIN(count, size - offset) : 0);
	}
	entry_unref(entry);
	background_finish();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/document/changes", test_changes);
	return g_test_run();
}
