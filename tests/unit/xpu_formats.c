/* What the xpu command reads without a mount: .npy headers, files in descriptors, kernels' files.
 */
#include "check.h"

#include "kernel.h"
#include "npy.h"
#include "operand.h"

static bool parse_header(const char *dictionary, struct npy *npy, struct error *err)
{
	g_autoptr(GString) head = g_string_new_len("\x93NUMPY\2\0", 8);
	uint32_t length = strlen(dictionary);

	g_string_append_len(head, (const char *)&length, sizeof(length));
	g_string_append(head, dictionary);
	return npy_parse(head->str, head->len, npy, err);
}

static void test_npy_spellings(void)
{
	struct npy npy;
	struct error err;

	assert_succeeds(parse_header("{\"shape\":(3L,1L),\"fortran_order\":True,\"descr\":\"|b1\"}",
				     &npy, &err),
			err);
	g_assert_cmpint(npy.type, ==, SCALAR_U8);
	g_assert_cmpuint(npy.shape.rank, ==, 2);
	g_assert_cmpuint(npy.shape.count, ==, 3);

	static const char *const refused[][2] = {
		{ "{'descr':'<f4','fortran_order':False,'shape':(-1,)}", "shape" },
		{ "{'descr':'<f4','shape':(1,)}", "damaged" },
		{ "{'descr':'<f16','fortran_order':False,'shape':()}", "'<f16' is not supported" },
		{ "{'descr':'','fortran_order':False,'shape':()}", "not supported" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
		assert_fails(parse_header(refused[i][0], &npy, &err), err, EINVAL, refused[i][1]);
	assert_fails(
		parse_header(
			"{'descr':'<f4','fortran_order':False,'shape':(4294967296,4294967296)}",
			&npy, &err),
		err, E2BIG, "2^50");
}

/* Each piece is a block of its own, so that a sanitizer sees a read past its end. */
static void test_npy_cut_short(void)
{
	g_autoptr(GString) header = g_string_new(NULL);
	struct shape shape;
	struct npy npy;
	struct error err;

	assert_succeeds(shape_parse("2x1Kx3", &shape, &err), err);
	npy_append_header(header, SCALAR_F16, &shape);
	for (size_t size = 0; size <= header->len; size++) {
		g_autofree char *piece = g_memdup2(header->str, size);

		g_assert_cmpint(npy_parse(piece, size, &npy, &err), ==, size == header->len);
	}
	g_assert_cmpuint(npy.start, ==, 128);
	g_assert_cmpint(npy.type, ==, SCALAR_F16);
	g_assert_cmpuint(npy.shape.sizes[1], ==, 1024);
}

static void test_elements(void)
{
	static const struct {
		const char *note;
		struct element element;
	} cases[] = {
		{ "a buffer", { 0 } },
		{ "a buffer of f32, only read", { 4, 1, SCALAR_F32 } },
		{ "a buffer of bf16", { 2, 1, SCALAR_BF16 } },
		{ "a buffer of u8x16", { 16, 16, SCALAR_U8 } },
		{ "a buffer of f32x3", { 12, 3, SCALAR_F32 } },
		{ "a buffer of f32x3 in 16 bytes, only read", { 16, 3, SCALAR_F32 } },
		{ "a buffer of signed or unsigned i16x2", { 4, 2, SCALAR_I16, true } },
		{ "a buffer of 24-byte structs", { 24, 0, SCALAR_U8 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = g_strdup_printf(
			"argument 1: t *x: %s\nsample: global=1 x=x\n", cases[i].note);
		struct signature *signature = kernel_parse("k", text);
		struct element got = signature->parameters->element;

		g_assert_cmpuint(got.size, ==, cases[i].element.size);
		g_assert_cmpuint(got.width, ==, cases[i].element.width);
		g_assert_cmpint(got.type, ==, cases[i].element.type);
		g_assert_cmpint(got.any_sign, ==, cases[i].element.any_sign);
		signature_destroy(signature);
	}
}

static void test_kernel_file(void)
{
	struct signature *signature =
		kernel_parse("k", "k(unsigned int, const float *x, int *offset, u64)\n"
				  "argument 1: unsigned int: u32\n"
				  "argument 2: const float *x: a buffer, only read\n"
				  "argument 3: int *offset: a buffer of i32\n"
				  "argument 4: u64: a buffer or an integer of 8 bytes\n"
				  "sample: global=8,4,1 0 x=x offset 0\n");
	const struct parameter *parameters = signature->parameters;

	g_assert_cmpuint(signature->parameter_count, ==, 4);
	g_assert_cmpuint(signature->required_group[1], ==, 4);
	g_assert_cmpstr(parameters[0].name, ==, "");
	g_assert_cmpstr(parameters[1].name, ==, "x");
	g_assert_true(parameters[1].read_only);
	g_assert_false(parameters[2].read_only);
	g_assert_cmpint(parameters[2].element.type, ==, SCALAR_I32);
	g_assert_cmpint(parameters[3].kind, ==, PARAMETER_UNTOLD);
	signature_destroy(signature);
}

static void test_operands(void)
{
	static const char *const refused[][2] = {
		{ "in:", "name of a file" },   { "tmp:f32", "tmp:SHAPE" },
		{ "tmp:x:4", "tmp:SHAPE" },    { "out:y:0", "size of 0" },
		{ "out:y:4x", "not a size" },  { "out:y:4:4", "twice" },
		{ "out:y:raw:text", "twice" }, { "in:x:f32,out:y:f64", "one type" },
	};
	const char *text = "in:a:b.NPY,out:-:2x3:raw:u16";
	struct error err;
	struct operand *operand = operand_parse(text, strlen(text), (struct element){ 0 }, &err);

	g_assert_cmpstr(operand->in.path, ==, "a:b.NPY");
	g_assert_cmpint(operand->in.format, ==, FORMAT_NPY);
	g_assert_cmpint(operand->out.format, ==, FORMAT_RAW);
	g_assert_cmpuint(operand->out.shape.count, ==, 6);
	g_assert_cmpint(operand->type, ==, SCALAR_U16);
	operand_destroy(operand);

	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
		assert_fails(operand_parse(refused[i][0], strlen(refused[i][0]),
					   (struct element){ 0 }, &err),
			     err, EINVAL, refused[i][1]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/xpu/npy-spellings", test_npy_spellings);
	g_test_add_func("/xpu/npy-cut-short", test_npy_cut_short);
	g_test_add_func("/xpu/elements", test_elements);
	g_test_add_func("/xpu/kernel-file", test_kernel_file);
	g_test_add_func("/xpu/operands", test_operands);
	return g_test_run();
}
