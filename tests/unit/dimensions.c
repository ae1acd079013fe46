/* Which kernels are sure to have one dimension, in OpenCL C, PTX and SPIR-V. */
#include "format/image/dimensions.h"

#include "check.h"
#include "format/image/cuda.h"
#include "format/image/description.h"

static bool is_marked(const GPtrArray *signatures, unsigned index)
{
	return ((struct signature *)signatures->pdata[index])->traits & KERNEL_ONE_DIMENSION;
}

/* The source has the kernel `k`, and may have `other`. */
static bool source_is_marked(const char *source, const char *option)
{
	g_autoptr(GBytes) text = g_bytes_new_static(source, strlen(source));
	g_autoptr(GPtrArray) texts = g_ptr_array_new(), signatures = signatures_create();

	g_ptr_array_add(texts, text);
	g_ptr_array_add(signatures, signature_create("k", "k", 0));
	g_ptr_array_add(signatures, signature_create("other", "other", 0));
	opencl_mark_one_dimensional(texts, (const char *[]){ option, NULL }, signatures);
	return is_marked(signatures, 0);
}

#define K(body) "kernel void k(global int *x) { " body "; }\n"
#define OTHER "kernel void other(global int *x) { x[get_global_id(1)] = 1; }\n"
#define PASTE "#define JOIN(a, b) a##b\n"

static void test_one_dimensional_source(void)
{
	static const char *const sources[] = {
		K("x[0] = 1"),
		K("x[get_global_id ( 0u )] = get_local_size(0)"),
		K("x[get_global_linear_id()] = 1"),
		K("/* get_global_id(1) */ printf(\"get_global_id(1)\") // get_local_id(2)\n"),
		OTHER K("x[get_global_id(0)] = 1"),
		"#define ROW get_global_id(1)\n#define I get_global_id(0)\n" K("x[I] = 1"),
		"size_t i(void) { return get_global_id(0); }\n" K("x[i()] = 1"),
		PASTE K("JOIN(float, 4) v = get_global_id(0)"),
		"#if A\n" OTHER "#else\n#endif\n" K("x[get_global_id(0)] = 1"),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		g_assert_cmpstr(source_is_marked(sources[i], NULL) ? "" : sources[i], ==, "");
	g_assert_true(source_is_marked(K("x[I] = 1"), "-DI=get_global_id(0)"));
}

static void test_doubtful_source(void)
{
	static const char *const sources[] = {
		K("x[get_global_id( 1 )] = 1"),
		K("x[get_group_id(2)] = 1"),
		K("x[get_global_id(0 + 1)] = 1"),
		K("x[get_global_id(x[0])] = 1"),
		K("x[get_global_id(0)] = get_global_size(1)"),
		K("x[get_global_linear_id()] = get_global_id(0)"),
		K("x[0] = get_work_dim()"),
		K("x[get_glo\\\r\nbal_id(1)] = 1"),
		K("asm(\"mov.u32 %0, %%tid.y;\" : \"=r\"(x[0]))"),
		K("// a comment that ends in CR\rx[get_global_id(1)] = 1"),
		"#define Y 1\n" K("x[get_global_id(Y)] = 1"),
		"#define ID get_global_id\n" K("x[ID(1)] = 1"),
		"#define A B\n# define B \\\n get_local_id(1)\n" K("x[A] = 1"),
		"size_t row(void) { return get_global_id(1); }\n" K("x[row()] = 1"),
		OTHER K("other(x)"),
		PASTE K("x[JOIN(get_global, _id)(1)] = 1"),
		PASTE "#define ROW get_global_id(1)\n" K("x[JOIN(R, OW)] = 1"),
		"#define MAKE(name) kernel void name(global int *x)\nMAKE(k) { x[get_local_id(1)] "
		"= 1; }",
		/* The braces would make the function seem to be a part of the other kernel. */
		"kernel void other() {\n#if A\nif (1) {\n#else\nif (2) {\n#endif\n} }\n"
		"int row() {\nreturn get_global_id(1);\n#if A\n}\n#else\n}\n#endif\n" K(
			"x[row()] = 1"),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		g_assert_cmpstr(source_is_marked(sources[i], NULL) ? sources[i] : "", ==, "");
	g_assert_false(source_is_marked(K("x[I] = 1"), "-DI=get_global_id(1)"));
}

#define ENTRY(name, body)                                                                          \
	".visible .entry " name "(.param .u64 p)\n.maxntid 64, 1, 1\n{ { } " body " }\n"

static void test_ptx(void)
{
	static const struct {
		const char *ptx;
		bool is_marked;
	} cases[] = {
		{ ENTRY("k", "mov.u32 %r1, %tid.x; mov.u32 %tidy, %nctaid.x; // %tid.y\n"), true },
		{ ENTRY("k", "ret;") ENTRY("other", "mov.u32 %r1, %tid.y;"), true },
		{ ".extern .func (.param .b32 r) vprintf(.param .b64 p);" ENTRY("k", "ret;"),
		  true },
		{ ENTRY("k", "mov.u32 %r1, %tid.y;"), false },
		{ ENTRY("k", "mov.u32 %r1, %ctaid.z;"), false },
		{ ENTRY("k", "mov.v4.u32 {%r1, %r2, %r3, %r4}, %ntid;"), false },
		{ ".func f() { mov.u32 %r1, %tid.y; }" ENTRY("k", "call f;"), false },
		{ ENTRY("k", "call f;") ".func f() { mov.u32 %r1, %tid.y; }", false },
		{ ".extern .func (.param .b32 r) row();" ENTRY("k", "call row;"), false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) read = signatures_create(), refined = signatures_create();

		ptx_read(cases[i].ptx, read);
		g_assert_cmpstr(is_marked(read, 0) == cases[i].is_marked ? "" : cases[i].ptx, ==,
				"");
		g_ptr_array_add(refined, signature_create("k", "k", 0));
		ptx_refine(cases[i].ptx, refined);
		g_assert_cmpint(is_marked(refined, 0), ==, cases[i].is_marked);
	}
}

static struct description *describe_image(const char *name)
{
	g_autoptr(GBytes) bytes = test_image("offload", name);
	struct error err;

	return describe(bytes, &err);
}

static void test_spirv(void)
{
	AUTO(description) kernels = describe_image("dimensions.spv");
	AUTO(description) importer = describe_image("uselib.spv");
	const GPtrArray *signatures = ((struct unit *)kernels->units->pdata[0])->signatures;

	g_assert_cmpuint(signatures->len, ==, 10);
	for (unsigned i = 0; i < signatures->len; i++) {
		const char *name = ((struct signature *)signatures->pdata[i])->name;

		g_assert_cmpstr(is_marked(signatures, i) == g_str_has_prefix(name, "one") ? ""
											  : name,
				==, "");
	}
	g_assert_false(is_marked(((struct unit *)importer->units->pdata[0])->signatures, 0));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/dimensions/one-dimensional-source", test_one_dimensional_source);
	g_test_add_func("/dimensions/doubtful-source", test_doubtful_source);
	g_test_add_func("/dimensions/ptx", test_ptx);
	g_test_add_func("/dimensions/spirv", test_spirv);
	return g_test_run();
}
