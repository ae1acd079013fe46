/* What images tell of launches, how a launch heeds it, and how failures are put into words. */
#include "check.h"
#include "command/geometry.h"
#include "engine/reports.h"
#include "format/image/description.h"
#include "program/unresolved.h"

#define LAUNCH_TRAITS                                                                              \
	(KERNEL_COOPERATES | KERNEL_MAY_COOPERATE | KERNEL_NEEDS_CLUSTER | KERNEL_DYNAMIC_SHARED)

static void test_facts(const void *name)
{
	static const struct {
		const char *symbol;
		unsigned of_ptx, of_cubin, cluster, max_cluster;
	} kernels[] = {
		{ "census", KERNEL_COOPERATES, KERNEL_MAY_COOPERATE },
		{ "ranks" },
		{ "mirror", KERNEL_DYNAMIC_SHARED },
		{ "pairs", KERNEL_NEEDS_CLUSTER, KERNEL_NEEDS_CLUSTER, 2 },
		{ "sixteens", KERNEL_NEEDS_CLUSTER, KERNEL_NEEDS_CLUSTER, 16 },
		{ "any_cluster", KERNEL_NEEDS_CLUSTER, KERNEL_NEEDS_CLUSTER },
		{ "at_most_four", .max_cluster = 4 },
	};
	g_autoptr(GBytes) file = test_image("cuda", name);
	struct error err;
	AUTO(description) description = describe(file, &err);
	const struct unit *unit = description->units->pdata[0];
	g_autoptr(GHashTable) by_symbol = signatures_index(unit->signatures);

	for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
		const struct signature *got = g_hash_table_lookup(by_symbol, kernels[i].symbol);

		g_assert_cmphex(got->traits & LAUNCH_TRAITS, ==,
				unit->format == IMAGE_PTX ? kernels[i].of_ptx
							  : kernels[i].of_cubin);
		g_assert_cmpuint(got->required_cluster[0], ==, kernels[i].cluster);
		g_assert_cmpuint(got->required_cluster[2], ==, kernels[i].cluster > 0);
		g_assert_cmpuint(got->max_cluster, ==, kernels[i].max_cluster);
	}
}

static void test_archive(void)
{
	g_autoptr(GBytes) file = test_image("cuda", "linked_library.a");
	struct error err;
	AUTO(description) whole = describe(file, &err);

	g_assert_cmpuint(whole->units->len, ==, 1);
	g_assert_cmpint(((struct unit *)whole->units->pdata[0])->format, ==, IMAGE_FATBIN);
	for (size_t size = strlen("!<arch>\n"); size < g_bytes_get_size(file) / 2; size += 37) {
		g_autoptr(GBytes) part = g_bytes_new(g_bytes_get_data(file, NULL), size);

		g_assert_null(describe(part, &err));
		g_assert_cmpint(err.code, ==, ENOEXEC);
	}
}

static bool resolve(struct signature kernel, const char *line, struct geometry *geometry,
		    struct error *err)
{
	static const struct device_info gpu = { .kind = DEVICE_GPU,
						.max_group_sizes = { 1024, 1024, 64 },
						.max_groups = { INT32_MAX, 65535, 65535 },
						.max_cluster = 16,
						.has_cooperation = true,
						.has_dynamic_shared = true };
	g_auto(GStrv) list = g_strsplit(line, " ", -1);
	g_autofree struct descriptor *descriptor = g_new(struct descriptor, 1);

	kernel.name = "k";
	kernel.limits.max_group = 1024;
	return descriptor_parse(&kernel, (struct words){ list, g_strv_length(list) }, descriptor,
				err) &&
	       geometry_resolve(&descriptor->extents, &kernel, &gpu, &(struct settings){ 0 },
				geometry, err);
}

static void test_geometry(void)
{
	static struct parameter clashing = { "cluster", "int", PARAMETER_NUMBER, SCALAR_I32, 1, 4 };
	static const struct {
		struct signature kernel;
		const char *line;
		uint64_t groups, cluster, cooperation, shared, missing;
	} cases[] = {
		{ { .traits = KERNEL_COOPERATES }, "groups=3", 3, 0, COOPERATES },
		{ { .traits = KERNEL_COOPERATES }, "groups=3 cooperative=off", 3 },
		{ { .traits = KERNEL_MAY_COOPERATE }, "groups=3", 3, 0, COOPERATES_IF_IT_FITS },
		{ { 0 }, "grid=max cluster=4 cooperative=on", 4, 4, COOPERATES },
		{ { .required_cluster = { 2, 1, 1 } }, "cover=5 local=2", 4, 2 },
		{ { .required_cluster = { 2, 1, 1 }, .traits = KERNEL_TRITON }, "grid=3", 6, 2 },
		{ { .parameters = &clashing, .parameter_count = 1 }, "grid=3 cluster=77", 3 },
		{ { .traits = KERNEL_DYNAMIC_SHARED }, "grid=1 shared=0", 1 },
		{ { .shared_bytes = 96 }, "grid=1", 1, .shared = 96 },
		{ { .traits = KERNEL_PARTIAL_GROUPS }, "global=9 local=4", 3, .missing = 3 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct geometry got = { 0 };
		struct error err;

		assert_succeeds(resolve(cases[i].kernel, cases[i].line, &got, &err), err);
		g_assert_cmpuint(got.groups[0], ==, cases[i].groups);
		g_assert_cmpuint(got.cluster[0], ==, cases[i].cluster);
		g_assert_cmpuint(got.cooperation, ==, cases[i].cooperation);
		g_assert_cmpuint(got.shared, ==, cases[i].shared);
		g_assert_cmpuint(got.missing[0], ==, cases[i].missing);
	}
}

static void test_refusals(void)
{
	static const struct {
		struct signature kernel;
		const char *line, *message;
	} cases[] = {
		{ { 0 }, "grid=1 cooperative=yes", "on or off" },
		{ { 0 }, "grid=max groups=2", "given twice" },
		{ { 0 }, "grid=4,3 cluster=2,2", "3 groups in dimension 2" },
		{ { 0 }, "grid=8,8 cluster=8,4", "1 to 16 groups" },
		{ { 0 }, "grid=1 cluster=0", "1 to 16 groups" },
		{ { 0 }, "grid=1 cluster=257", "1 to 16 groups" },
		{ { .required_cluster = { 2, 1, 1 } }, "grid=4 cluster=4", "cluster=2,1,1" },
		{ { .traits = KERNEL_NEEDS_CLUSTER }, "grid=4", "give cluster=" },
		{ { .traits = KERNEL_DYNAMIC_SHARED }, "grid=1", "give shared=BYTES" },
		{ { .shared_bytes = 96 }, "grid=1 shared=95", "at least 96" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct geometry geometry;
		struct error err;

		assert_fails(resolve(cases[i].kernel, cases[i].line, &geometry, &err), err, EINVAL,
			     cases[i].message);
	}
}

static void test_reports(void)
{
	static const struct {
		const char *said, *error, *cause;
	} cases[] = {
		{ "PLEASE submit a bug report to us\nStack dump:\n #0 error()\n", "", "died" },
		{ "warming up\nout of luck", "", "died, having said \"out of luck\"" },
		{ "\nInvalid read\n\tKernel: k\n\t\n",
		  "the driver reports: Invalid read; Kernel: k\n",
		  "died, having said \"Invalid read; Kernel: k\"" },
		{ "a.cu:3: Assertion `n` failed.\na.cu:9: Assertion `m` failed.\nfatal\n",
		  "an assertion failed: a.cu:3: Assertion `n` failed.\n",
		  "a.cu:3: Assertion `n` failed." },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct journal journal;
		struct reports reports = { &journal };
		struct error cause = { EIO, "died" };

		journal_init(&journal);
		for (const char *letter = cases[i].said; *letter; letter++)
			reports_add_said(&reports, letter, 1);
		g_assert_cmpstr(journal.last_error->str, ==, cases[i].error);
		reports_explain(&reports, &cause);
		g_assert_cmpstr(cause.text, ==, cases[i].cause);
		journal_finish(&journal);
	}
}

static void test_unresolved(void)
{
	static const char *const logs[] = {
		"error   : Undefined reference to '_Z5twicef' in 'image'\n"
		"error   : Undefined reference to 'bias' in 'image'\n",
		"Symbols not found: [ _Z5twicef, bias ]\nFailed: { (main, { k, other }) }\n",
		"Cannot find symbol _Z5twicef in kernel library\nCannot find symbol _Z5twicef in "
		"kernel library\nCannot find symbol bias in kernel library\n",
	};
	struct error err;

	for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
		assert_fails(!explain_unresolved(logs[i], &err), err, ENOEXEC,
			     "nothing defines twice(float), bias: put");
	g_assert_false(explain_unresolved(", x: error: expected ';'\n", &err));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/launches/ptx", "launches.ptx", test_facts);
	g_test_add_data_func("/launches/cubin", "launches_sm90.cubin", test_facts);
	g_test_add_func("/launches/archive", test_archive);
	g_test_add_func("/launches/geometry", test_geometry);
	g_test_add_func("/launches/refusals", test_refusals);
	g_test_add_func("/launches/reports", test_reports);
	g_test_add_func("/launches/unresolved", test_unresolved);
	return g_test_run();
}
