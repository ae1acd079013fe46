/* The worker program: see device/protocol.h. */
#include "serve.h"

#include "base/memfd.h"
#include "base/units.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static bool give(const void *data, size_t size, struct error *err)
{
	return write_exactly(RESULT_FD, data, size, 0, err);
}

static bool give_drivers(struct error *err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	backend.drivers(names);

	g_autofree char *text = g_strjoinv("\n", (char **)names->pdata);
	return give(text, strlen(text), err);
}

static bool give_devices(const char *driver, struct error *err)
{
	g_autoptr(GArray) devices = g_array_new(FALSE, TRUE, sizeof(struct device_info));

	return backend.list(driver, devices, err) &&
	       give(devices->data, devices->len * sizeof(struct device_info), err);
}

static void clear_image(void *image)
{
	g_bytes_unref(((struct build_image *)image)->code);
}

static GArray *unpack_images(GVariant *codes)
{
	GArray *images = g_array_new(FALSE, FALSE, sizeof(struct build_image));

	g_array_set_clear_func(images, clear_image);
	for (size_t i = 0; i < g_variant_n_children(codes); i++) {
		g_autoptr(GVariant) code = NULL;
		uint32_t format;

		g_variant_get_child(codes, i, "(u@ay)", &format, &code);

		/* A copy, since drivers expect it to be aligned. */
		struct build_image image = { format, g_bytes_new(g_variant_get_data(code),
								 g_variant_get_size(code)) };
		g_array_append_val(images, image);
	}
	return images;
}

static bool give_build(const char *driver, unsigned index, struct error *err)
{
	g_autoptr(GBytes) input = memfd_content(REQUEST_FD);
	g_autoptr(GVariant) packed = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(BUILD_REQUEST), input, TRUE));
	g_autoptr(GVariant) codes = NULL, constants = NULL;
	g_auto(GStrv) compile_options = NULL, link_options = NULL;
	const char *stored_compile_options, *stored_link_options;
	struct device_info info = { 0 };

	if (!backend.open(driver, index, &info, err))
		return false;
	g_variant_get(packed, "(@a(uay)^aay^aay^&ay^&ay@a(uay))", &codes, &compile_options,
		      &link_options, &stored_compile_options, &stored_link_options, &constants);

	g_autoptr(GArray) images = unpack_images(codes);
	g_autoptr(GString) log = g_string_new(NULL);
	g_autoptr(GPtrArray) signatures = signatures_create();
	g_autoptr(GPtrArray) globals = globals_create();
	struct build_request request = { (struct build_image *)images->data,
					 images->len,
					 (const char *const *)compile_options,
					 (const char *const *)link_options,
					 stored_compile_options,
					 stored_link_options,
					 constants };
	struct build_result result = { .log = log, .signatures = signatures, .globals = globals };
	bool built = backend.build(&request, &result, err);
	g_autoptr(GBytes) native = result.native ? result.native : g_bytes_new(NULL, 0);

	if (!built)
		g_string_append_printf(log, "%s%s\n",
				       log->len && log->str[log->len - 1] != '\n' ? "\n" : "",
				       err->text);

	g_autoptr(GVariant) output = g_variant_ref_sink(g_variant_new(
		"(b^ay@ay@" SIGNATURES_VARIANT "@" GLOBALS_VARIANT ")", built, log->str,
		g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, native, TRUE),
		signatures_pack(signatures), globals_pack(globals)));
	return give(g_variant_get_data(output), g_variant_get_size(output), err);
}

static bool run(int argc, char **argv, struct error *err)
{
	unsigned index = argc == 4 ? g_ascii_strtoull(argv[3], NULL, 10) : 0;
	static _Atomic uint32_t traces;

	traces = argc == 4 && !strcmp(argv[1], "trace");
	tracing = &traces;
	if (argc == 2 && !strcmp(argv[1], "--version"))
		return printf("%s " XPUFS_VERSION "\n", program_invocation_short_name) > 0;
	if (argc == 2 && !strcmp(argv[1], "--help"))
		return puts("This worker is started by xpufs, not by hand. See xpufs --help.") >= 0;
	if (argc == 2 && !strcmp(argv[1], "drivers"))
		return give_drivers(err);
	if (argc == 3 && !strcmp(argv[1], "list"))
		return give_devices(argv[2], err);
	if (argc == 4 && (!strcmp(argv[1], "build") || traces))
		return give_build(argv[2], index, err);
	if (argc == 4 && !strcmp(argv[1], "serve"))
		serve(argv[2], index);
	return fail(err, EINVAL, "%s is started by xpufs, not by hand", argv[0]);
}

int main(int argc, char **argv)
{
	struct error err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Kernels crash all day, and nobody should wait for a dump of their buffers. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 1, 1 });
	/* A CPU runtime takes regions from malloc. In the heap they would fragment it without end.
	 */
	mallopt(M_MMAP_THRESHOLD, MIB);

	bool succeeded = run(argc, argv, &err);
	if (!succeeded)
		fprintf(stderr, "%s\n", err.text);
	fflush(NULL);
	/* Drivers are slow to shut down, and some crash while they do. */
	_exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}
