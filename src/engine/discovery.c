#include "engine/discovery.h"

#include "async/subprocess.h"
#include "async/task.h"
#include "base/words.h"

#include <string.h>

#define ANSWER_SECONDS 30

/* One question to a worker: its drivers, or if `driver` is set that driver's devices. */
struct inquiry {
	const struct backend_kind *backend;
	char *worker;
	char *driver;
	GBytes *answer;
	GPtrArray *followups;
	GString *problems;
};

static void inquiry_destroy(void *data)
{
	struct inquiry *inquiry = data;

	g_ptr_array_unref(inquiry->followups);
	g_clear_pointer(&inquiry->answer, g_bytes_unref);
	g_free(inquiry->driver);
	g_free(inquiry->worker);
	g_free(inquiry);
}

static char *bytes_to_text(GBytes *bytes)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size);

	return g_strstrip(g_strndup(size ? data : "", size));
}

static struct inquiry *inquiry_start(const struct backend_kind *backend, const char *worker,
				     const char *driver, GString *problems);

static void inquire(void *data)
{
	struct inquiry *inquiry = data;
	const char *argv[] = { inquiry->worker, inquiry->driver ? "list" : "drivers",
			       inquiry->driver, NULL };
	g_auto(owned_subprocess)
		subprocess = { .argv = argv, .directory = ".", .seconds = ANSWER_SECONDS };
	struct error err;

	if (!subprocess_run(&subprocess, &err)) {
		g_autofree char *said = bytes_to_text(subprocess.chatter);

		if (!inquiry->driver && strstr(said, inquiry->backend->loader))
			return;
		g_string_append_printf(inquiry->problems,
				       "%s: ", inquiry->driver ? inquiry->driver : inquiry->worker);
		text_append_escaped(inquiry->problems, *said ? said : err.text);
		g_string_append_c(inquiry->problems, '\n');
		return;
	}
	inquiry->answer = g_bytes_ref(subprocess.result);
	if (inquiry->driver)
		return;

	g_autofree char *text = bytes_to_text(subprocess.result);
	g_auto(GStrv) drivers = g_strsplit(text, "\n", -1);
	for (char **driver = drivers; *driver; driver++)
		g_ptr_array_add(inquiry->followups, inquiry_start(inquiry->backend, inquiry->worker,
								  *driver, inquiry->problems));
}

static struct inquiry *inquiry_start(const struct backend_kind *backend, const char *worker,
				     const char *driver, GString *problems)
{
	struct inquiry *inquiry = g_new0(struct inquiry, 1);

	inquiry->backend = backend;
	inquiry->worker = g_strdup(worker);
	inquiry->driver = g_strdup(driver);
	inquiry->followups = g_ptr_array_new_with_free_func(inquiry_destroy);
	inquiry->problems = problems;
	task_start(inquire, inquiry);
	return inquiry;
}

static void tidy(char *text, size_t size)
{
	text[size - 1] = '\0';
	g_strstrip(g_strdelimit(text, "\t\r\n", ' '));
}

static bool makes_sense(struct device_info *info)
{
	tidy(info->name, sizeof(info->name));
	tidy(info->vendor, sizeof(info->vendor));
	tidy(info->platform, sizeof(info->platform));
	tidy(info->api_version, sizeof(info->api_version));
	tidy(info->driver_version, sizeof(info->driver_version));
	tidy(info->extensions, sizeof(info->extensions));
	info->details[sizeof(info->details) - 1] = '\0';
	return info->kind < DEVICE_KIND_COUNT && info->memory_models && info->alignment &&
	       info->granularity && info->max_group;
}

static bool admits(struct device_filter filter, const struct device *device)
{
	return (!filter.kinds || filter.kinds & 1U << device->info.kind) &&
	       (!filter.directories->len ||
		g_ptr_array_find_with_equal_func(filter.directories, device->directory, g_str_equal,
						 NULL));
}

/* Devices are numbered before they are filtered, so that each keeps its name. */
static void add_devices(GPtrArray *devices, const struct inquiry *inquiry,
			struct device_filter filter, unsigned *number)
{
	size_t size = 0;
	const struct device_info *infos =
		inquiry->answer ? g_bytes_get_data(inquiry->answer, &size) : NULL;

	for (unsigned i = 0; i < size / sizeof(*infos); i++) {
		struct device *device = g_new0(struct device, 1);

		device->directory =
			g_strdup_printf("%s%u", inquiry->backend->directory, (*number)++);
		device->backend = inquiry->backend;
		device->worker = g_strdup(inquiry->worker);
		device->driver = g_strdup(inquiry->driver);
		device->index = g_strdup_printf("%u", i);
		device->info = infos[i];
		device->all = devices;
		if (makes_sense(&device->info) && admits(filter, device))
			g_ptr_array_add(devices, device);
		else
			device_destroy(device);
	}
}

GPtrArray *devices_discover(const char *worker_directory, struct device_filter filter,
			    GString *problems)
{
	GPtrArray *devices = g_ptr_array_new_with_free_func((GDestroyNotify)device_destroy);
	g_autofree struct inquiry **inquiries = g_new0(struct inquiry *, backend_kind_count);

	for (unsigned i = 0; i < backend_kind_count; i++) {
		g_autofree char *worker =
			g_strdup_printf("%s/xpufs-%s", worker_directory, backend_kinds[i].name);

		if ((!filter.backends || filter.backends & 1U << i) &&
		    g_file_test(worker, G_FILE_TEST_EXISTS))
			inquiries[i] = inquiry_start(&backend_kinds[i], worker, NULL, problems);
	}
	tasks_drain();

	for (unsigned i = 0; i < backend_kind_count; i++) {
		unsigned number = 0;

		if (!inquiries[i])
			continue;
		for (unsigned j = 0; j < inquiries[i]->followups->len; j++)
			add_devices(devices, inquiries[i]->followups->pdata[j], filter, &number);
		inquiry_destroy(inquiries[i]);
	}
	return devices;
}
