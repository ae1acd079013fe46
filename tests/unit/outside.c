/* Replacing files outside the mount. Each test works in a directory of its own. */
#include "base/outside.h"

#include "base/memfd.h"
#include "check.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
		      G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
	return remove(path);
}

static void in_directory(const void *run)
{
	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);

	g_assert_no_errno(chdir(directory));
	g_assert_no_errno(mkdir("sub", 0700));
	((GTestFunc)run)();
	g_assert_no_errno(nftw(directory, remove_one, 4, FTW_DEPTH | FTW_PHYS));
}

/* Returns the replacement's key. */
static char *replace(const char *path, const char *text)
{
	struct replacement replacement;
	struct error err;

	assert_succeeds(replacement_start(&replacement, getpid(), path, &err) &&
				write_exactly(replacement.fd, text, strlen(text), 0, &err) &&
				replacement_commit(&replacement, &err),
			err);

	char *key = g_strdup(replacement.key);
	replacement_finish(&replacement);
	return key;
}

static void assert_holds(const char *path, const char *expected)
{
	g_autofree char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	g_assert_cmpstr(text, ==, expected);
}

static void test_identity(void)
{
	struct stat status;

	g_free(replace("file", "old"));
	g_assert_no_errno(chmod("file", 0640));
	if (chown("file", 1234, 5678)) {
		g_test_skip("only root can give a file away");
		return;
	}
	g_free(replace("file", "new"));
	assert_holds("file", "new");
	g_assert_no_errno(stat("file", &status));
	g_assert_cmpuint(status.st_uid, ==, 1234);
	g_assert_cmpuint(status.st_gid, ==, 5678);
	g_assert_cmpuint(status.st_mode & ALLPERMS, ==, 0640);
}

static void test_dangling_links(void)
{
	struct replacement replacement;
	struct error err;

	g_assert_no_errno(symlink("sub/second", "first"));
	g_assert_no_errno(symlink("target", "sub/second"));
	g_free(replace("first", "new"));
	assert_holds("sub/target", "new");
	g_assert_true(g_file_test("first", G_FILE_TEST_IS_SYMLINK));
	g_assert_true(g_file_test("sub/second", G_FILE_TEST_IS_SYMLINK));

	g_assert_no_errno(symlink("missing/target", "astray"));
	assert_fails(replacement_start(&replacement, getpid(), "astray", &err), err, ENOENT,
		     "astray");
	replacement_finish(&replacement);
}

static void test_keys(void)
{
	g_assert_no_errno(symlink("sub/file", "link"));

	g_autofree char *before = outside_key(getpid(), "sub/../sub/file");
	g_autofree char *during = replace("link", "new");
	g_autofree char *after = outside_key(getpid(), "link");
	g_autofree char *namesake = outside_key(getpid(), "file");
	g_autofree char *neighbour = outside_key(getpid(), "sub/other");
	g_assert_nonnull(before);
	g_assert_cmpstr(during, ==, before);
	g_assert_cmpstr(after, ==, before);
	g_assert_cmpstr(namesake, !=, before);
	g_assert_cmpstr(neighbour, !=, before);
	g_assert_null(outside_key(getpid(), "missing/file"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/outside/identity", test_identity, in_directory);
	g_test_add_data_func("/outside/dangling-links", test_dangling_links, in_directory);
	g_test_add_data_func("/outside/keys", test_keys, in_directory);
	return g_test_run();
}
