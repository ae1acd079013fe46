/* The readers of CUDA's formats, on what nvcc made of tests/images/cuda/kernels.cu. */
#include "format/image/cuda.h"

#include "check.h"
#include "format/image/readable.h"

struct module {
	GPtrArray *signatures, *globals;
};

static void set_up(struct module *module, G_GNUC_UNUSED const void *unused)
{
	g_autoptr(GBytes) cubin = test_image("cuda", "kernels_sm90.cubin");
	struct error err;

	*module = (struct module){ signatures_create(), globals_create() };
	assert_succeeds(cubin_read(cubin, module->signatures, module->globals, &err), err);
}

static void tear_down(struct module *module, G_GNUC_UNUSED const void *unused)
{
	g_ptr_array_unref(module->signatures);
	g_ptr_array_unref(module->globals);
}

static struct signature *kernel(const struct module *module, const char *name)
{
	for (unsigned i = 0; i < module->signatures->len; i++)
		if (!strcmp(((struct signature *)module->signatures->pdata[i])->name, name))
			return module->signatures->pdata[i];
	g_error("no kernel %s", name);
}

/* A letter for the kind of each parameter, and its size. */
static void assert_kinds(const struct module *module, const char *name, const char *expected)
{
	const struct signature *signature = kernel(module, name);
	g_autoptr(GString) kinds = g_string_new(NULL);

	for (unsigned i = 0; i < signature->parameter_count; i++)
		g_string_append_printf(kinds, "%s%c%u", i ? " " : "",
				       "?nsblxi"[signature->parameters[i].kind],
				       signature -> parameters[i].size);
	g_assert_cmpstr(kinds->str, ==, expected);
}

static void assert_shown(const struct module *module, const char *name, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	signature_append(text, kernel(module, name));
	g_assert_cmpstr(text->str, ==, expected);
}

static void test_cubin_alone(struct module *module, G_GNUC_UNUSED const void *unused)
{
	g_assert_cmpuint(module->signatures->len, ==, 6);
	assert_kinds(module, "saxpy", "?4 ?8 ?8 ?4");
	assert_kinds(module, "_Z4pick5largeiPi", "?8000 ?4 ?8");
	g_assert_cmpuint(module->globals->len, ==, 2);
	for (unsigned i = 0; i < 2; i++) {
		const struct global *global = module->globals->pdata[i];

		g_assert_cmpstr(global->name, ==, global->constant ? "bias" : "counter");
		g_assert_cmpuint(global->size, ==, global->constant ? 8 : 4);
	}
}

static void test_everything(struct module *module, G_GNUC_UNUSED const void *unused)
{
	g_autoptr(GBytes) ptx = test_image("cuda", "kernels.ptx");

	ptx_refine(g_bytes_get_data(ptx, NULL), module->signatures);
	mangled_refine(module->signatures);

	for (unsigned i = 0; i < module->signatures->len; i++) {
		struct signature *signature = module->signatures->pdata[i];

		g_free(signature->name);
		signature->name = readable_name(signature->symbol);
	}
	assert_kinds(module, "saxpy", "n4 i8 i8 i4");
	assert_kinds(module, "by_value", "s24 n12 n1 i4 b8");
	assert_shown(module, "by_value", "by_value(padded, float3, unsigned char, mode, float *)");
	assert_shown(module, "math::scale<double,3>",
		     "math::scale<double,3>(double *, const double *)");
	g_assert_false(kernel(module, "math::scale<double,3>")->parameters[0].read_only);
	g_assert_true(kernel(module, "math::scale<double,3>")->parameters[1].read_only);
}

static void test_volatile(struct module *module, G_GNUC_UNUSED const void *unused)
{
	struct signature *saxpy = kernel(module, "saxpy");

	g_free(saxpy->symbol);
	saxpy->symbol = g_strdup("_Z5saxpyfPVKfPVjj");
	mangled_refine(module->signatures);
	assert_shown(module, "saxpy",
		     "saxpy(float, const volatile float *, volatile unsigned int *, unsigned int)");
	g_assert_true(saxpy->parameters[1].read_only);
	g_assert_cmpuint(saxpy->parameters[1].element.type, ==, SCALAR_F32);
	g_assert_cmpuint(saxpy->parameters[2].element.size, ==, 4);
}

static void test_fatbin(void)
{
	static const struct {
		const char *name;
		unsigned architecture;
		bool has_cubin;
	} cases[] = {
		{ "kernels.fatbin", 90, true },
		{ "kernels.fatbin", 86, true },
		{ "kernels.fatbin", 100, false },
		{ "kernels_lz4.fatbin", 90, false },
	};
	struct error err;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GBytes) fatbin = test_image("cuda", cases[i].name), cubin = NULL,
				  ptx = NULL;

		assert_fails(fatbin_choose(fatbin, 70, &cubin, &ptx, &err), err, ENOEXEC,
			     "compute_75");
		assert_succeeds(fatbin_choose(fatbin, cases[i].architecture, &cubin, &ptx, &err),
				err);
		g_assert_nonnull(g_strstr_len(g_bytes_get_data(ptx, NULL),
					      (gssize)g_bytes_get_size(ptx), ".entry saxpy"));
		g_assert_cmpint(cubin != NULL, ==, cases[i].has_cubin);
		if (cubin)
			g_assert_cmpmem(g_bytes_get_data(cubin, NULL), 4, "\177ELF", 4);
	}
}

/* What targets.cu was compiled for; 0 for no cubin. */
static uint64_t target_of(GBytes *cubin)
{
	g_autoptr(GPtrArray) signatures = signatures_create(), globals = globals_create();
	struct error err;

	if (!cubin)
		return 0;
	assert_succeeds(cubin_read(cubin, signatures, globals, &err), err);
	return ((struct global *)globals->pdata[0])->size;
}

static void test_fatbin_suffixes(void)
{
	static const struct {
		unsigned architecture, cubin;
		const char *ptx;
	} cases[] = {
		{ 86, 800, "sm_80" },	  { 90, 902, "sm_90a" }, { 100, 1002, "sm_100a" },
		{ 103, 1001, "sm_100f" }, { 101, 0, "sm_90" },	 { 110, 0, "sm_90" },
		{ 120, 1202, "sm_120a" }, { 121, 0, "sm_90" },
	};
	g_autoptr(GBytes) fatbin = test_image("cuda", "targets.fatbin");
	struct error err;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GBytes) cubin = NULL, ptx = NULL;
		g_autofree char *line = g_strdup_printf(".target %s\n", cases[i].ptx);

		assert_succeeds(fatbin_choose(fatbin, cases[i].architecture, &cubin, &ptx, &err),
				err);
		g_assert_cmpuint(target_of(cubin), ==, cases[i].cubin);
		g_assert_nonnull(g_strstr_len(g_bytes_get_data(ptx, NULL),
					      (gssize)g_bytes_get_size(ptx), line));
	}

	g_autoptr(GBytes) cubin = NULL, ptx = NULL;
	assert_fails(fatbin_choose(fatbin, 75, &cubin, &ptx, &err), err, ENOEXEC, "sm_90a");
	assert_fails(fatbin_choose(fatbin, 75, &cubin, &ptx, &err), err, ENOEXEC, "compute_100f");
}

static void test_relocatable(void)
{
	g_autoptr(GBytes) whole = test_image("cuda", "kernels_sm90.cubin"),
			  half = test_image("cuda", "linked_user.fatbin");
	g_autoptr(GBytes) cubin = NULL, ptx = NULL;
	struct error err;

	assert_succeeds(fatbin_choose(half, 90, &cubin, &ptx, &err), err);
	g_assert_true(cubin_is_relocatable(cubin));
	g_assert_false(cubin_is_relocatable(whole));
}

static GBytes *damage(GBytes *bytes)
{
	size_t size = g_bytes_get_size(bytes) -
		      (random_below(4) ? 0 : random_below(g_bytes_get_size(bytes)));
	uint8_t *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);

	for (int i = 0; i < 20; i++)
		data[random_below(i % 2 ? size : MIN(size, 200))] ^=
			random_below(4) ? 0 : random_below(256);
	return g_bytes_new_take(data, size);
}

static void test_damaged(void)
{
	g_autoptr(GBytes) good_cubin = test_image("cuda", "kernels_sm90.cubin"),
			  good_fatbin = test_image("cuda", "kernels.fatbin");
	unsigned refusals = 0;

	for (int round = 0; round < 2000; round++) {
		g_autoptr(GBytes) bad = damage(round % 2 ? good_cubin : good_fatbin), cubin = NULL,
				  ptx = NULL;
		struct module module = { signatures_create(), globals_create() };
		struct error err;

		if (round % 2 ? !cubin_read(bad, module.signatures, module.globals, &err)
			      : !fatbin_choose(bad, 90, &cubin, &ptx, &err)) {
			g_assert_cmpint(err.code, ==, ENOEXEC);
			refusals++;
		}
		mangled_refine(module.signatures);
		tear_down(&module, NULL);
	}
	g_assert_cmpuint(refusals, >, 500);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add("/cuda/cubin-alone", struct module, NULL, set_up, test_cubin_alone, tear_down);
	g_test_add("/cuda/everything", struct module, NULL, set_up, test_everything, tear_down);
	g_test_add("/cuda/volatile", struct module, NULL, set_up, test_volatile, tear_down);
	g_test_add_func("/cuda/fatbin", test_fatbin);
	g_test_add_func("/cuda/fatbin-suffixes", test_fatbin_suffixes);
	g_test_add_func("/cuda/relocatable", test_relocatable);
	g_test_add_func("/cuda/damaged", test_damaged);
	return g_test_run();
}
