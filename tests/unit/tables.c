#include "array_files.h"

struct example {
	const char *words, *text, *expected;
};

#define USUAL "2x2: 1.5 2 -3 4.25"

static const struct example dialects[] = {
	{ "a.csv f32", "1.5,2\n-3,4.25\n", USUAL },
	{ "a.csv f32", "\357\273\2771.5, 2\r\n\r\n-3, 4.25\r\n\032", USUAL },
	{ "a.csv f32", "1.5,2\r\n-3,4.25\r\n,\r\n,\r\n", USUAL },
	{ "a.csv f32 2x2", "1.5,2\n,\n", "2x2: 1.5 2 nan nan" },
	{ "a.csv f32", "1.5,2,\r-3,4.25,", USUAL },
	{ "a.csv f32", "\"1.5\",\"2\"\n\"-3\",\" 4.25 \"\n", USUAL },
	{ "a.csv f32", "1,5;2\n-3;4,25\n", USUAL },
	{ "a.csv f32", "\"1,5\",2\n-3,\"4,25\"\n", USUAL },
	{ "a.csv f32", "1.5|2\n\u22123|0.425D+01\n", USUAL },
	{ "a.tsv f32", "1,5\t2\n-3\t4,25\n", USUAL },
	{ "a.dat f32", "# x y\n  1.5   2 # one\n -3\t\t4.25  \n", USUAL },
	{ "a.txt f32 decimal=comma", "1,5 2\n-3 4,25\n", USUAL },
	{ "a.csv f32", "1 234;2\u00a0500\n", "2: 1234 2500" },
	{ "a.csv f32", "1.234;2\n5,5;1.000.000\n", "2x2: 1234 2 5.5 1000000" },
	{ "a.csv f32", "\"1,234\",2.5\n", "2: 1234 2.5" },
	{ "a.csv i32", "\"1,234\",2\n", "2: 1234 2" },
	{ "a.csv f32", "1,234;2\n", "2: 1.234 2" },
	{ "a.csv f32", "1,5\n2\n", "2: 1.5 2" },
	{ "a.csv f32", "1,234,567\n", "3: 1 234 567" },
	{ "a.csv i32", "100,200\n300,400\n", "2x2: 100 200 300 400" },
	{ "a.txt i32", "1 2 3\n4,5\n", "5: 1 2 3 4 5" },
	{ "a.txt i32", "1,0 2,0\n", "4: 1 0 2 0" },
	{ "a.csv f32", "", "0:" },
	{ 0 },
};

static const struct example headings[] = {
	{ "a.csv f32", "x,y\n1.5,2\n-3,4.25\n", USUAL },
	{ "a.csv f32", "Run 7, in 2024\n\nx;y\nm;s\n1,5;2\n-3;4,25\n", USUAL },
	{ "a.csv f32", "PAR1,PAR2\n1.5,2\n-3,4.25\n", USUAL },
	{ "a.csv f32", "Results\n1.5,2\n-3,4.25\n", USUAL },
	{ "a.csv f32", "Results,\n,\nx,y\n1.5,2\n-3,4.25\n", USUAL },
	{ "a.csv f32", ",0,1\n0,1.5,2\n1,-3,4.25\n", USUAL },
	{ "a.csv f32", ",2019,2020\nnorth,1.5,2\nsouth,-3,4.25\n", USUAL },
	{ "a.csv f32", "Unnamed: 0,x,y\n7,1.5,2\n9,-3,4.25\n", USUAL },
	{ "a.csv f32", "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",-3,4.25\n", USUAL },
	{ "a.txt f32", "\"x\" \"y\"\n\"a b\" 1.5 2\n\"c\" -3 4.25\n", USUAL },
	{ "a.csv f32 columns=x,y", "y,note,x\n2,\"a,\n\"\"b\",1.5\n4.25,#5 c,-3\n", USUAL },
	{ "a.csv f32 columns=x,y", "song,x,y\n#1,1.5,2\n# a note\nb,-3,4.25\n", USUAL },
	{ "a.csv f32", "Results,,\n,,\n1.5,2,\n-3,4.25,\n", USUAL },
	{ "a.csv f32 columns=2-3", "a,1.5,2\nb,-3,4.25\n", USUAL },
	{ "a.csv f32 columns=2019,2020", "place,2019,2020\na,1.5,2\nb,-3,4.25\n", USUAL },
	{ "a.csv f32 skip=2", "9\r\n9,9\r\n1.5,2\r\n-3,4.25\r\n", USUAL },
	{ "a.csv f32", "x,y\n,0\n1,2\n", "2x2: nan 0 1 2" },
	{ "a.csv f32", "x,y\n1,2\n3,4\n", "2x2: 1 2 3 4" },
	{ "a.csv f32", "x,y\n1.5,2\nz,4\n", "line 3: column 'x': 'z' is not a number" },
	{ "a.csv f32", "1.5x\n2\n", "line 1: '1.5x' is not a number" },
	{ "a.csv f32", "1.5,z\n2,3\n", "line 1: 'z' is not a number" },
	{ "a.csv f32", "x,kind\n1.5,a\n", "(columns= chooses" },
	{ "a.csv f32", "hello\n", "line 1: 'hello' is not a number" },
	{ "a.csv f32 columns=z", "x,y\n1,2\n",
	  "no column 'z': give numbers from 1 to 2, or names of x, y" },
	{ "a.csv f32 columns=z", "", "it is empty, and so has no column 'z'" },
	{ "a.csv f32 columns=x,1", "x,y\n1,2\n", "a column twice" },
	{ "a.csv f32 skip=3", "1\n", "it has fewer lines" },
	{ 0 },
};

static const struct example gaps[] = {
	{ "a.csv f32", "1.5\n\"\"\nNA\n", "3: 1.5 nan nan" },
	{ "a.csv f32", "1.5,\n2.5,3.5\n", "2x2: 1.5 nan 2.5 3.5" },
	{ "a.csv f32", "x,y\n,\n1.5,\n", "2x2: nan nan 1.5 nan" },
	{ "a.tsv f32", "\t2\t3\n4\t\t6\n", "2x3: nan 2 3 4 nan 6" },
	{ "a.txt f32", "1.5 1.#INF -1.#IND00 TRUE\n", "4: 1.5 inf -nan 1" },
	{ "a.csv i32", "1,2\r\n3,\r\n", "line 2: a cell is empty" },
	{ "a.txt i32", "1\t2\n\t4\n", "line 2: a cell is empty" },
	{ "a.csv f32", "1\r\n#NV\r\n3\r\n", "line 2: '#NV' is a spreadsheet's error" },
	{ "a.csv f32", "#DIV/0!,1\n2,3\n", "line 1: '#DIV/0!' is a spreadsheet's error" },
	{ "a.csv f32", "1,2,3\n4,5\n", "line 2: it has 2 cells, and the first row has 3" },
	{ 0 },
};

static const struct example doubts[] = {
	{ "a.csv f32", "1,5\n2,25\n", "line 1: '1,5' can be read two ways" },
	{ "a.csv f32 2x2", "1,5\n2,25\n", "2x2: 1 5 2 25" },
	{ "a.csv f32 separator=comma", "1,5\n2,25\n", "2x2: 1 5 2 25" },
	{ "a.csv f32 2", "1,5\n2,25\n", "2: 1.5 2.25" },
	{ "a.csv f32 decimal=comma", "x\n1,5\n2,25\n", "2: 1.5 2.25" },
	{ "a.csv f32", "1,5\n2,-25\n", "2x2: 1 5 2 -25" },
	{ "a.txt f32", "1,5\n2\n", "can be read two ways" },
	{ "a.txt i32", "1,234\n", "can be read two ways" },
	{ "a.tsv f32", "1,234\t2\n", "can be read two ways" },
	{ "a.csv i32", "1.000;2\n", "can be read two ways" },
	{ "a.csv f32", "1,5;2\n1.5;2\n", "line 2: '1.5' is not spelt as the others are" },
	{ "a.csv f32", "0,1\n1.5,2.0\n", "line 1 may be a heading" },
	{ "a.csv f32 columns=2-5", "at,1,2,3,4\na,.1,.2,.3,.4\nb,.1,.2,.3,.4\n",
	  "line 1 may be a heading" },
	{ "a.csv f32 skip=0", "0,1\n1.5,2.0\n", "2x2: 0 1 1.5 2" },
	{ "a.csv f32 1x2", "0,1\n1.5,2.0\n", "2: 1.5 2" },
	{ "a.csv f32", "0,1,2\n3,4,5\n", "2x3: 0 1 2 3 4 5" },
	{ 0 },
};

static void test_examples(const void *data)
{
	for (const struct example *example = data; example->words; example++) {
		g_test_message("%s: %s", example->words, example->expected);
		assert_reads(example->words, example->text, strlen(example->text),
			     example->expected);
	}
}

static void test_encodings(void)
{
	static const char *const encodings[] = { "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE" };

	for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
		size_t size;
		g_autofree char *text = g_convert("\ufeffl\u00e4nge\ty\r\n1.5\t2\r\n-3\t4.25\r\n",
						  -1, encodings[i], "UTF-8", NULL, &size, NULL);

		assert_reads("a.txt f32", text, size, USUAL);
		assert_reads("a.txt f32", text, size - 1, "it is marked as UTF-");
	}
	assert_reads("a.txt f32", "1\0\n\0", 4, "no byte-order mark");
}

/* The parts are cut at the ends of lines, most of which lie inside quotes here. */
static void test_many_parts(void)
{
	g_autoptr(GString) text = g_string_new("note;n\n");
	const unsigned rows = 100000;
	struct error err;

	for (unsigned i = 0; i < rows; i++)
		g_string_append_printf(text, "\"a\n;1\n;2\n\";%u%s\n", i, i + 1 < rows ? "" : ",5");

	AUTO(array_file) file = read_memory("a.csv f32 columns=n", text->str, text->len, &err);
	assert_succeeds(file, err);

	g_autoptr(GBytes) bytes = array_bytes(file->arrays->pdata[0], &err);
	const float *values = g_bytes_get_data(bytes, NULL);
	g_assert_cmpuint(g_bytes_get_size(bytes), ==, rows * sizeof(float));
	for (unsigned i = 0; i < rows; i++)
		g_assert_cmpfloat(values[i], ==, i + (i + 1 < rows ? 0 : 0.5));
	g_string_append(text, "b;c\n");
	assert_reads("a.csv f32 columns=n", text->str, text->len, "line 400002: column 'n': 'c'");
}

static void test_wide_rows(void)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int row = 0; row < 3; row++)
		for (int i = 0; i < 50000; i++)
			g_string_append_printf(text, "%s%d%c", row ? "" : "gene", i + row,
					       i < 49999 ? '\t' : '\n');
	assert_reads("a.tsv i32 columns=gene49999", text->str, text->len, "2: 50000 50001");
}

/* Small whole numbers are those that could be taken for something else. */
static void test_reading_back(void)
{
	static const char *const names[] = { "a.csv", "a.tsv", "a.txt", "a.csv.gz" };
	static const char *const words[] = { "0", "1", "2", "100", "0.5", "1.125", "nan", "1e20" };
	char values[4 * 3 * SCALAR_SIZE_MAX];
	struct error err;

	for (int round = 0; round < 20000; round++) {
		struct array_type type = { random_below(SCALAR_TYPE_COUNT), SHAPE_SCALAR };
		size_t size = scalar_size(type.scalar);
		unsigned variety = 1 + random_below(G_N_ELEMENTS(words));

		shape_extend(&type.shape, 1 + random_below(4), &err);
		shape_extend(&type.shape, 1 + random_below(3), &err);
		for (size_t i = 0; i < sizeof(values); i++)
			values[i] = (char)random_below(type.scalar == SCALAR_BOOL ? 2 : 256);
		for (size_t i = 0; round % 4 && i < type.shape.count; i++) {
			const char *word =
				words[i < type.shape.sizes[1] && round % 2 ? i
									   : random_below(variety)];

			scalar_parse(type.scalar, word, strlen(word), values + i * size, &err);
		}
		assert_reads_back(names[random_below(round % 100 ? 3 : 4)], &type, values, NULL);
	}
}

static void test_heading_is_kept(void)
{
	const char *text = "x,\"a, \"\"b\"\"\"\n1,2\n3,4\n";
	struct error err;
	AUTO(array_file) file = read_memory("a.csv f32", text, strlen(text), &err);
	const struct array *array = file->arrays->pdata[0];
	g_autoptr(GString) written =
		write_memory("b.csv", &array->type, (float[]){ 1, 2, 3, 4 }, file->notes, &err);

	g_assert_false(file->has_more);
	g_assert_cmpstr(written->str, ==, text);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/tables/dialects", dialects, test_examples);
	g_test_add_data_func("/tables/headings", headings, test_examples);
	g_test_add_data_func("/tables/gaps", gaps, test_examples);
	g_test_add_data_func("/tables/doubts", doubts, test_examples);
	g_test_add_func("/tables/encodings", test_encodings);
	g_test_add_func("/tables/many-parts", test_many_parts);
	g_test_add_func("/tables/wide-rows", test_wide_rows);
	g_test_add_func("/tables/reading-back", test_reading_back);
	g_test_add_func("/tables/heading-is-kept", test_heading_is_kept);
	return g_test_run();
}
