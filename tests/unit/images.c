/* describe(), on what real compilers emit and on changed copies of that. */
#include "format/image/description.h"

#include "check.h"
#include "format/image/readable.h"
#include "program/choice.h"

#include <zlib.h>

static GByteArray *image(const char *name)
{
	return g_bytes_unref_to_array(test_image("offload", name));
}

static struct description *describe_part(const GByteArray *file, size_t size, struct error *err)
{
	g_autoptr(GBytes) bytes = g_bytes_new(file->data, size);

	return describe(bytes, err);
}

static void assert_refused(const GByteArray *file, const char *message)
{
	struct error err;

	assert_fails(describe_part(file, file->len, &err), err, ENOEXEC, message);
}

static uint8_t *find(GByteArray *file, const void *bytes, size_t size)
{
	uint8_t *found = memmem(file->data, file->len, bytes, size);

	g_assert_nonnull(found);
	return found;
}

static void test_counts(void)
{
	static const struct {
		const char *name;
		unsigned units, kernels;
	} cases[] = {
		{ "lib.spv", 1, 0 },
		{ "sycl_saxpy_split.so", 4, 4 },
		{ "sycl_saxpy_zstd.so", 1, 4 },
		{ "sycl_saxpy_lld.so", 1, 4 },
		{ "sycl_saxpy_nopie.exe", 1, 4 },
		{ "sycl_saxpy_devlink.o", 1, 4 },
		{ "sycl_saxpy.syclbin", 1, 4 },
		{ "sycl_features.so", 2, 6 },
		{ "omp_saxpy.so", 1, 3 },
		{ "packaged.o", 2, 3 },
		{ "bundled_compressed.bin", 2, 3 },
		{ "cuda_saxpy.fatbin", 1, 2 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GByteArray) file = image(cases[i].name);
		struct error err;
		AUTO(description) description = describe_part(file, file->len, &err);
		unsigned kernels = 0;

		assert_succeeds(description, err);
		for (unsigned j = 0; j < description->units->len; j++) {
			const struct unit *unit = description->units->pdata[j];

			kernels += unit->signatures->len;
			g_assert_true(unit->properties->len ||
				      !g_str_has_prefix(cases[i].name, "sycl"));
		}
		g_assert_cmpuint(description->units->len, ==, cases[i].units);
		g_assert_cmpuint(kernels, ==, cases[i].kernels);
	}
}

static void test_every_cut_is_refused(void)
{
	static const char *const names[] = { "saxpy.spv", "lib.spv", "cuda_saxpy.fatbin",
					     "bundled.bin", "sycl_saxpy.syclbin" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autoptr(GByteArray) file = image(names[i]);
		struct error err;

		for (size_t size = 24; size < file->len; size++)
			assert_fails(describe_part(file, size, &err), err, ENOEXEC, "cut short");
	}
}

static void test_unknown_opcodes_are_skipped(void)
{
	g_autoptr(GByteArray) file = image("saxpy.spv");
	const uint32_t unknown[] = { 3 << 16 | 0xfff0, 1, 0 };
	struct error err;

	g_byte_array_append(file, (const uint8_t *)unknown, sizeof(unknown));

	AUTO(description) description = describe_part(file, file->len, &err);
	assert_succeeds(description, err);
	g_assert_cmpuint(g_bytes_get_size(((struct unit *)description->units->pdata[0])->code), ==,
			 file->len);
}

static void test_openmp_information(void)
{
	g_autoptr(GByteArray) file = image("omp_saxpy_container.elf");
	struct error err;

	/* The version is the one constant 7 of 32 bits. */
	for (uint8_t *at = find(file, "\x03\x02\x23\x07", 4);; at += 4) {
		uint32_t words[4];

		memcpy(words, at, sizeof(words));
		if (words[0] != (4 << 16 | 43) || words[3] != 7)
			continue;
		for (uint8_t version = 4; version <= 7; version += 3) {
			at[12] = version;

			AUTO(description) description = describe_part(file, file->len, &err);
			assert_succeeds(description, err);

			const GPtrArray *kernels =
				((struct unit *)description->units->pdata[0])->signatures;
			const struct signature *saxpy = kernels->pdata[0],
					       *total = kernels->pdata[1],
					       *bump = kernels->pdata[2];
			g_assert_cmpuint(saxpy->traits, ==, KERNEL_OPENMP | KERNEL_ITEM_FOR_EACH);
			g_assert_cmpuint(total->traits, ==, KERNEL_OPENMP | KERNEL_REDUCES);
			g_assert_cmpuint(total->max_threads, ==, 1024);
			g_assert_cmpuint(bump->traits, ==, KERNEL_OPENMP | KERNEL_ONE_TEAM);
		}
		at[12] = 8;
		assert_refused(file, "has version 8");
		return;
	}
}

static void test_unknown_versions(void)
{
	static const struct {
		const char *name, *mark;
		size_t mark_size, offset;
	} cases[] = {
		{ "packaged.offload", "\x10\xff\x10\xad", 4, 4 },
		{ "bundled_compressed.bin", "CCOB", 4, 4 },
		{ "sycl_saxpy.syclbin", "IBYS", 4, 4 },
		{ "sycl_saxpy_lld.so", "\2\0\4\0\0\0\0\0", 8, 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GByteArray) file = image(cases[i].name);

		find(file, cases[i].mark, cases[i].mark_size)[cases[i].offset] = 9;
		assert_refused(file, "has version 9");
	}
}

/* Makes the file a compressed bundle of version 1, which claims to unpack to `size`. */
static void wrap(GByteArray *file, uint32_t size)
{
	uLongf packed_size = compressBound(file->len);
	g_autofree uint8_t *packed = g_malloc(packed_size);
	uint8_t header[20] = "CCOB\1";

	compress(packed, &packed_size, file->data, file->len);
	memcpy(header + 8, &size, sizeof(size));
	g_byte_array_append(g_byte_array_set_size(file, 0), header, sizeof(header));
	g_byte_array_append(file, packed, packed_size);
}

static void test_limits(void)
{
	g_autoptr(GByteArray) file = image("saxpy.spv");
	struct error err;

	for (int depth = 1; depth <= 8; depth++) {
		wrap(file, file->len);

		AUTO(description) description = describe_part(file, file->len, &err);
		assert_succeeds(description, err);
	}
	wrap(file, file->len);
	assert_refused(file, "nested more than 8 deep");
	wrap(file, 2000000000);
	assert_refused(file, "more than 1G");
}

static void test_unmet_requirement(void)
{
	static const struct device device = { "cpu0", .info.kind = DEVICE_CPU };
	g_autoptr(GByteArray) file = image("saxpy.spv");
	const uint32_t needs_doubles[] = { 2 << 16 | 17, 10 };
	struct error err;

	g_byte_array_append(file, (const uint8_t *)needs_doubles, sizeof(needs_doubles));

	AUTO(description) description = describe_part(file, file->len, &err);
	assert_succeeds(description, err);
	assert_fails(unit_is_satisfied(description->units->pdata[0], &device, &err), err, ENOEXEC,
		     "requires double precision");
}

static void test_readable_names(void)
{
	static const char *const cases[][2] = {
		{ "_ZTS5Saxpy", "Saxpy" },
		{ "__omp_offloading_fe00_a74300__Z5saxpy_l8", "saxpy_l8" },
		{ "__omp_offloading_10_2f_main_l12", "main_l12" },
		{ "_Z19__sycl_kernel_saxpyfPKfPfj", "saxpy" },
		{ "_ZN4math5scaleIdLi3EEEvPT_PKS1_", "math::scale<double,3>" },
		{ "_ZTSZ3runPfE3Say", "Say" },
		{ "_ZTSZ4mainE3Say", "Say" },
		{ "_ZTSZZ4mainENKUlRiE0_clES_E3Cfg", "Cfg" },
		{ "_ZTSZZ3runPfENKUlRiE0_clES0_EUliE_", "run.lambda2.lambda1" },
		{ "_ZTSZ3runIfEvPT_E3Say", "run<float>.Say" },
		{ "_Z7counter", "counter" },
		{ "_Znonsense", "_Znonsense" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = readable_name(cases[i][0]);

		g_assert_cmpstr(name, ==, cases[i][1]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/images/counts", test_counts);
	g_test_add_func("/images/every-cut-is-refused", test_every_cut_is_refused);
	g_test_add_func("/images/unknown-opcodes-are-skipped", test_unknown_opcodes_are_skipped);
	g_test_add_func("/images/openmp-information", test_openmp_information);
	g_test_add_func("/images/unknown-versions", test_unknown_versions);
	g_test_add_func("/images/limits", test_limits);
	g_test_add_func("/images/unmet-requirement", test_unmet_requirement);
	g_test_add_func("/images/readable-names", test_readable_names);
	return g_test_run();
}
