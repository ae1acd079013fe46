#include "engine/discovery.h"

#include "async/subprocess.h"
#include "async/task.h"
#include "base/words.h"

#include <string.h>
#include <time.h>

/*
 * Waking several GPUs can take a driver half a minute, but it uses the processor meanwhile, or
 * waits for another driver of the same GPUs that does. So a driver hangs once none has done any
 * work for a while.
 */
#define MOST_IDLE_SECONDS 8
#define MOST_SECONDS 60
/* More than a loop that only sleeps and polls takes in MOST_IDLE_SECONDS. */
#define WORK_MICROSECONDS 100000

/* What the inquiries share. */
struct discovery {
	GString *problems;
	int64_t last_work; /* by the monotonic clock */
};

/* One question to a worker: its drivers, or if `driver` is set that driver's devices. */
struct inquiry {
	const struct backend_kind *backend;
	char *worker;
	char *driver;
	GBytes *answer;
	GPtrArray *followups;
	struct discovery *discovery;
};

/* The process that answers an inquiry. */
struct respondent {
	struct subprocess subprocess; /* comes first */
	struct discovery *discovery;
	int64_t started;
	int64_t counted_work; /* its processor time, when that last counted as work */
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
				     const char *driver, struct discovery *discovery);

static int64_t processor_microseconds(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		return 0;
	return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

static bool may_yet_answer(struct subprocess *subprocess)
{
	struct respondent *respondent = (struct respondent *)subprocess;
	struct discovery *discovery = respondent->discovery;
	int64_t now = g_get_monotonic_time(), work = processor_microseconds(subprocess->child.pid);

	if (work - respondent->counted_work >= WORK_MICROSECONDS) {
		respondent->counted_work = work;
		discovery->last_work = now;
	}
	return now - MAX(discovery->last_work, respondent->started) <
		       MOST_IDLE_SECONDS * G_TIME_SPAN_SECOND &&
	       now - respondent->started < MOST_SECONDS * G_TIME_SPAN_SECOND;
}

static void add_problem(struct discovery *discovery, const char *subject, const char *problem)
{
	g_string_append_printf(discovery->problems, "%s: ", subject);
	text_append_escaped(discovery->problems, problem);
	g_string_append_c(discovery->problems, '\n');
}

static void report_failure(const struct inquiry *inquiry, const struct respondent *respondent,
			   struct error *err)
{
	g_autofree char *said = bytes_to_text(respondent->subprocess.chatter);
	bool hangs = respondent->subprocess.child.timed_out;

	if (!inquiry->driver && strstr(said, inquiry->backend->loader))
		return;
	if (hangs)
		error_set(err, EIO, "the driver hangs: it gave no answer in %d seconds%s%s",
			  (int)((g_get_monotonic_time() - respondent->started) / G_USEC_PER_SEC),
			  *said ? ", and said: " : "", said);
	add_problem(inquiry->discovery, inquiry->driver ? inquiry->driver : inquiry->worker,
		    *said && !hangs ? said : err->text);
}

/* Returns NULL if the worker gave no answer. */
static WAITS GBytes *ask(const struct inquiry *inquiry)
{
	const char *argv[] = { inquiry->worker, inquiry->driver ? "list" : "drivers",
			       inquiry->driver, NULL };
	struct respondent respondent = { { .argv = argv,
					   .directory = ".",
					   .seconds = 1,
					   .is_worth_waiting_for = may_yet_answer },
					 inquiry->discovery,
					 g_get_monotonic_time() };
	GBytes *answer = NULL;
	struct error err;

	if (subprocess_run(&respondent.subprocess, &err))
		answer = g_bytes_ref(respondent.subprocess.result);
	else
		report_failure(inquiry, &respondent, &err);
	subprocess_finish(&respondent.subprocess);
	return answer;
}

static WAITS void inquire(void *data)
{
	struct inquiry *inquiry = data;

	inquiry->answer = ask(inquiry);
	if (!inquiry->answer || inquiry->driver)
		return;

	g_autofree char *text = bytes_to_text(inquiry->answer);
	g_auto(GStrv) drivers = g_strsplit(text, "\n", -1);
	for (char **driver = drivers; *driver; driver++)
		g_ptr_array_add(inquiry->followups, inquiry_start(inquiry->backend, inquiry->worker,
								  *driver, inquiry->discovery));
}

static struct inquiry *inquiry_start(const struct backend_kind *backend, const char *worker,
				     const char *driver, struct discovery *discovery)
{
	struct inquiry *inquiry = g_new0(struct inquiry, 1);

	inquiry->backend = backend;
	inquiry->worker = g_strdup(worker);
	inquiry->driver = g_strdup(driver);
	inquiry->followups = g_ptr_array_new_with_free_func(inquiry_destroy);
	inquiry->discovery = discovery;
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

		bool is_usable = makes_sense(&device->info);
		if (!is_usable)
			add_problem(inquiry->discovery, device->directory,
				    !device->info.memory_models && *device->info.details
					    ? device->info.details
					    : "what the driver tells of it makes no sense");
		if (is_usable && admits(filter, device))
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
	struct discovery discovery = { problems };

	for (unsigned i = 0; i < backend_kind_count; i++) {
		g_autofree char *worker =
			g_strdup_printf("%s/xpufs-%s", worker_directory, backend_kinds[i].name);

		if ((!filter.backends || filter.backends & 1U << i) &&
		    g_file_test(worker, G_FILE_TEST_EXISTS))
			inquiries[i] = inquiry_start(&backend_kinds[i], worker, NULL, &discovery);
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
