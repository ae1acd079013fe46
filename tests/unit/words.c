#include "base/words.h"

#include "check.h"

static void test_split(void)
{
	static const char *const cases[][2] = {
		{ " a\tb  c\r", "a|b|c" },
		{ "a #b c", "a" },
		{ "a#b '#c'", "a#b|#c" },
		{ "x='a b' \"c 'd'\" e\\ f", "x=a b|c 'd'|e f" },
		{ "\"a\\\"b\" 'a\\b' \"a\\b\"", "a\"b|a\\b|a\\b" },
		{ "a '' b", "a||b" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *line = g_strdup(cases[i][0]);
		char *list[MAX_WORDS + 1];
		struct words words = { .list = list };
		struct error err;

		assert_succeeds(words_split(line, &words, &err), err);
		list[words.count] = NULL;

		g_autofree char *joined = g_strjoinv("|", list);
		g_assert_cmpstr(joined, ==, cases[i][1]);
	}
}

static void test_open_quote(void)
{
	char line[] = "a 'b", *list[MAX_WORDS];
	struct error err;

	assert_fails(words_split(line, &(struct words){ .list = list }, &err), err, EINVAL,
		     "not closed");
}

static void test_sizes(void)
{
	static const struct {
		const char *text;
		uint64_t size;
	} good[] = { { "0", 0 },	{ "4K", 4096 },
		     { "3m", 3 << 20 }, { "5G", UINT64_C(5) << 30 },
		     { "0x1f", 31 },	{ "1e6", 1000000 } };
	static const char *const bad[] = { "", "K", "-1", "1.5", "4KB", "9999999999G" };
	struct error err;
	uint64_t size;

	for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
		assert_succeeds(size_parse(good[i].text, strlen(good[i].text), &size, &err), err);
		g_assert_cmpuint(size, ==, good[i].size);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_fails(size_parse(bad[i], strlen(bad[i]), &size, &err), err, EINVAL,
			     "not a size");
}

static void test_escape(void)
{
	g_autoptr(GString) text = g_string_new(NULL);

	text_append_escaped(text, "a\n\033[0m\xff \xc3\xa9\xc3");
	g_assert_cmpstr(text->str, ==, "a\\x0a\\x1b[0m\\xff \xc3\xa9\\xc3");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/words/split", test_split);
	g_test_add_func("/words/open-quote", test_open_quote);
	g_test_add_func("/words/sizes", test_sizes);
	g_test_add_func("/words/escape", test_escape);
	return g_test_run();
}
