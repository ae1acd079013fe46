#include "command/geometry.h"

#include "check.h"

static const struct device_info gpu = { .kind = DEVICE_GPU,
					.max_group_sizes = { 1024, 1024, 64 },
					.max_groups = { INT32_MAX, 65535, 65535 } };

static void test_chosen_groups(void)
{
	for (int i = 0; i < 20000; i++) {
		struct signature kernel = { .max_group = 1 + random_below(1024) };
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
		assert_succeeds(geometry_resolve(&extents, &kernel, &device, &geometry, &err), err);
		g_assert_cmpuint(geometry.dimensions, ==, sizes.count);
		g_assert_cmpuint(geometry.local[0] * geometry.local[1] * geometry.local[2], <=,
				 kernel.max_group);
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
						 &(struct signature){ .max_group = 1024 }, &gpu,
						 &geometry, &err),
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
		struct signature kernel = { .max_group = 512,
					    .required_group = { cases[i].required, other, other } };
		struct geometry geometry;
		struct error err;

		assert_fails(geometry_resolve(&cases[i].extents, &kernel, &gpu, &geometry, &err),
			     err, cases[i].code, cases[i].message);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/geometry/chosen-groups", test_chosen_groups);
	g_test_add_func("/geometry/good-sizes", test_good_sizes);
	g_test_add_func("/geometry/refusals", test_refusals);
	return g_test_run();
}
