#include "command/geometry.h"

#include "check.h"

static const struct device_info gpu = { .kind = DEVICE_GPU,
					.compute_units = 100,
					.max_group_sizes = { 1024, 1024, 64 },
					.max_groups = { INT32_MAX, 65535, 65535 } };

static struct settings settings;

static void test_chosen_groups(void)
{
	for (int i = 0; i < 20000; i++) {
		struct signature kernel = { .limits.max_group = 1 + random_below(1024) };
		struct triple sizes = { .count = 1 + random_below(3) };
		struct device_info device = gpu;
		bool exact = g_test_rand_bit();
		struct geometry geometry;
		struct error err;

		device.kind = g_test_rand_bit() ? DEVICE_GPU : DEVICE_CPU;
		for (unsigned axis = 0; axis < sizes.count; axis++)
			sizes.size[axis] = (1 + random_below(200)) << random_below(8);

		struct extents extents = { 0 };
		*(exact ? &extents.global : &extents.cover) = sizes;
		assert_succeeds(
			geometry_resolve(&extents, &kernel, &device, &settings, &geometry, &err),
			err);
		g_assert_cmpuint(geometry.dimensions, ==, sizes.count);
		g_assert_cmpuint(geometry.local[0] * geometry.local[1] * geometry.local[2], <=,
				 kernel.limits.max_group);
		for (unsigned axis = 0; axis < 3; axis++) {
			uint64_t wanted = axis < sizes.count ? sizes.size[axis] : 1;
			uint64_t items = geometry.groups[axis] * geometry.local[axis];

			g_assert_cmpuint(geometry.local[axis], <=, device.max_group_sizes[axis]);
			g_assert_cmpuint(items, >=, wanted);
			g_assert_cmpuint(items - wanted, <, exact ? 1 : geometry.local[axis]);
		}
	}
}

static void test_good_sizes(void)
{
	static const struct {
		struct extents extents;
		uint32_t local[3];
	} cases[] = {
		{ { .global = { 1, { 1 << 20 } } }, { 256, 1, 1 } },
		{ { .global = { 1, { 1000 } } }, { 250, 1, 1 } },
		{ { .global = { 1, { 1000003 } } }, { 1, 1, 1 } },
		{ { .cover = { 1, { 1000003 } } }, { 256, 1, 1 } },
		{ { .cover = { 2, { 1920, 1080 } } }, { 32, 8, 1 } },
		{ { .groups = { 1, { 3 } } }, { 256, 1, 1 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct geometry geometry;
		struct error err;

		assert_succeeds(geometry_resolve(&cases[i].extents,
						 &(struct signature){ .limits.max_group = 1024 },
						 &gpu, &settings, &geometry, &err),
				err);
		g_assert_cmpmem(geometry.local, sizeof(geometry.local), cases[i].local,
				sizeof(cases[i].local));
	}
}

static void test_refusals(void)
{
	static const struct {
		struct extents extents;
		uint32_t required;
		int code;
		const char *message;
	} cases[] = {
		{ { .local = { 1, { 4 } } }, 0, EINVAL, "has no size" },
		{ { .global = { 1, { 4 } }, .groups = { 1, { 4 } } }, 0, EINVAL, "only one" },
		{ { .global = { 1, { 10 } }, .local = { 1, { 4 } } }, 0, EINVAL, "not a multiple" },
		{ { .global = { 1, { 10 } } }, 8, EINVAL, "not a multiple" },
		{ { .global = { 1, { 16 } }, .local = { 1, { 4 } } }, 8, EINVAL, "local=8,1,1" },
		{ { .global = { 1, { 16 } }, .local = { 1, { 0 } } }, 0, EINVAL, "1 to 1024" },
		{ { .groups = { 1, { 1 } }, .local = { 2, { 32, 32 } } },
		  0,
		  EINVAL,
		  "at most 512" },
		{ { .groups = { 2, { 1, 70000 } } }, 0, E2BIG, "dimension 2" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint32_t other = cases[i].required != 0;
		struct signature kernel = { .limits.max_group = 512,
					    .required_group = { cases[i].required, other, other } };
		struct geometry geometry;
		struct error err;

		assert_fails(geometry_resolve(&cases[i].extents, &kernel, &gpu, &settings,
					      &geometry, &err),
			     err, cases[i].code, cases[i].message);
	}
}

static void assert_teams(struct signature kernel, struct extents extents, uint64_t teams,
			 uint32_t threads)
{
	struct geometry geometry;
	struct error err;

	kernel.limits = (struct kernel_limits){ .max_group = 1024, .group_step = 32 };
	assert_succeeds(geometry_resolve(&extents, &kernel, &gpu, &settings, &geometry, &err), err);
	g_assert_cmpuint(geometry.groups[0], ==, teams);
	g_assert_cmpuint(geometry.local[0], ==, threads);
}

static void test_teams(void)
{
	const struct signature plain = { .traits = KERNEL_OPENMP };
	const struct signature reduction = { .traits = KERNEL_OPENMP | KERNEL_REDUCES,
					     .max_teams = 64,
					     .max_threads = 128 };
	const struct extents none = { 0 }, large = { .loop = { 1, { 1000000 } } };

	assert_teams(plain, none, 400, 1024);
	assert_teams((struct signature){ .traits = KERNEL_OPENMP | KERNEL_ONE_TEAM }, none, 1,
		     1024);
	assert_teams(reduction, none, 64, 128);
	assert_teams(reduction, large, 64, 128);
	assert_teams(plain, large, 3907, 256);
	/* Thinner: down to a sub-group, and below that for a tenth of the hardware's threads. */
	assert_teams(plain, (struct extents){ .loop = { 1, { 3200 } } }, 100, 32);
	assert_teams(plain, (struct extents){ .loop = { 1, { 200 } } }, 50, 4);

	settings.omp_teams = 7;
	settings.omp_thread_limit = 48;
	assert_teams(plain, none, 7, 48);
	settings_init(&settings, &gpu);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	settings_init(&settings, &gpu);
	g_test_add_func("/geometry/chosen-groups", test_chosen_groups);
	g_test_add_func("/geometry/good-sizes", test_good_sizes);
	g_test_add_func("/geometry/refusals", test_refusals);
	g_test_add_func("/geometry/teams", test_teams);
	return g_test_run();
}
