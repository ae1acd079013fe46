/* The mending of what NVIDIA's OpenCL compiler writes, on texts as driver 580 gives them. */
#include "nvidia.h"

#include <string.h>

static void test_complaint(void)
{
	g_autoptr(GString) log =
		g_string_new("a warning\n"
			     "ptxas application ptx input, line 39; fatal   : Parsing error near "
			     "'}': syntax error\n"
			     "ptxas fatal   : Ptx assembly aborted due to errors\n");

	g_assert_true(nvidia_take_complaint(log));
	g_assert_cmpstr(log->str, ==, "a warning\n");
	g_string_assign(log, "ptxas fatal   : Unresolved extern function 'absent'\n");
	g_assert_false(nvidia_take_complaint(log));
	g_assert_nonnull(strstr(log->str, "absent"));
}

#define NODE(number, content) ".metadata " #number " {\n\t\"cl_kernel_arg_" content "\n}\n\n"
#define WITHOUT_PARAMETERS                                                                         \
	NODE(0, "type\"") NODE(1, "name\"") NODE(2, "info\",\n\t\"none\",\n\t.b32 0")
#define WITH_PARAMETERS NODE(3, "name\",\n\t\"x\"") NODE(4, "info\",\n\t\"one\",\n\t.b32 1")

static void test_ptx(void)
{
	const char text[] = WITHOUT_PARAMETERS WITH_PARAMETERS WITHOUT_PARAMETERS "}\n";
	g_autoptr(GBytes) ptx = g_bytes_new(text, sizeof(text));
	g_autoptr(GBytes) mended = nvidia_mend_ptx(ptx);

	g_assert_cmpstr(g_bytes_get_data(mended, NULL), ==, WITH_PARAMETERS "}\n");
}

static void test_log(void)
{
	g_autofree char *log = nvidia_mend_log(
		"(): Warning: Function k is a kernel, so overriding noinline attribute. The "
		"function may be inlined when called.\n"
		"<kernel>:6:31: error\n<kernel>:2:11: note\nIn file included from <kernel>:4:\n"
		"/h.h:2:9: error\n<kernel>:0:0: other\n",
		"#line 1 \"options\"\n#define A b\n#line 1 \"image\"\n#include <h.h>\n\nA;");

	g_assert_cmpstr(log, ==,
			"image:3:31: error\noptions:1:11: note\nIn file included from image:1:\n"
			"/h.h:2:9: error\n<kernel>:0:0: other\n");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/nvidia/complaint", test_complaint);
	g_test_add_func("/nvidia/ptx", test_ptx);
	g_test_add_func("/nvidia/log", test_log);
	return g_test_run();
}
