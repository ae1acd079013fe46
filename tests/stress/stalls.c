/* Loads that are large in one way each. None may hold the server's thread for long. */
#include "files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BOUND_MICROSECONDS (UINT64_C(10000) * SLOWDOWN)
#define ATTEMPTS 3

/* The count is that of the names. At this one, every other load has its full size too. */
#define FULL_COUNT 1000000

static int context;

/* The share of `full` that the count asks for. */
static uint64_t scaled(uint64_t full)
{
	return MAX(full * MIN(options.count, FULL_COUNT) / FULL_COUNT, 1);
}

static uint64_t longest_stall(void)
{
	return file_number(AT_FDCWD, "../stalls", "longest_us: ");
}

/* Writes `count` lines, each with its number between `before` and `after`. */
static void write_numbered(const char *path, const char *before, const char *after, uint64_t count)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	int fd = file_open(context, path, O_WRONLY | O_CREAT);

	for (uint64_t i = 0; i < count; i++) {
		g_string_append_printf(lines, "%s%" PRIu64 "%s\n", before, i, after);
		if (lines->len < MIB / 2 && i + 1 < count)
			continue;
		note("write to %s up to line %" PRIu64, path, i);
		file_write(fd, lines->str, lines->len);
		g_string_truncate(lines, 0);
	}
	must(close(fd));
}

static void require_lines(const char *path, uint64_t least)
{
	note("read %s", path);

	g_autoptr(GString) text = file_read(context, path, SIZE_MAX);
	uint64_t count = 0;
	for (size_t i = 0; i < text->len; i++)
		count += text->str[i] == '\n';
	require(count >= least, "%s has %" PRIu64 " lines, not %" PRIu64, path, count, least);
}

static void require_names(const char *path, uint64_t expected)
{
	DIR *directory = fdopendir(file_open(context, path, O_RDONLY | O_DIRECTORY));
	uint64_t count = 0;

	note("list %s", path);
	require(directory, "cannot list %s", path);
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += *entry->d_name != '.';
	must(closedir(directory));
	require(count == expected, "%s has %" PRIu64 " names, not %" PRIu64, path, count, expected);
}

static void resize(const char *path, uint64_t size)
{
	int fd = file_open(context, path, O_WRONLY | O_CREAT);

	note("truncate %s to %" PRIu64, path, size);
	must(ftruncate(fd, (off_t)size));
	must(close(fd));
}

/* Writes it, and reads it back. */
static void fill(const char *path, uint64_t size)
{
	static char piece[MIB];
	int fd = file_open(context, path, O_RDWR | O_CREAT);

	note("fill %s", path);
	for (uint64_t done = 0; done < size; done += MIB)
		file_write(fd, noise(MIB), MIB);
	for (uint64_t done = 0; done < size; done += MIB)
		require(pread(fd, piece, MIB, (off_t)done) == MIB, "%s is short", path);
	must(close(fd));
}

static unsigned usual_kernels(void)
{
	g_autoptr(GString) source = file_read(AT_FDCWD, options.image, SIZE_MAX);

	return g_string_replace(source, "\nKERNEL void ", "", 0);
}

/* Gives the program `p` this image after the usual kernels. Returns what close() does. */
static int build(const GString *more)
{
	g_autoptr(GString) source = file_read(AT_FDCWD, options.image, SIZE_MAX);

	note("build programs/p");
	must(mkdirat(context, "programs/p", 0755));

	int fd = file_open(context, "programs/p/image", O_WRONLY);
	file_write(fd, source->str, source->len);
	file_write(fd, more->str, more->len);
	return close(fd);
}

static void many_buffers(void)
{
	uint64_t count = scaled(FULL_COUNT) - 1;

	must(mkdirat(context, "buffers/all", 0755));
	write_numbered("ctl", "alloc all/", " 4", count);
	require_names("buffers/all", count);
	require_lines("memory", count);
	must(renameat(context, "buffers/all", context, "buffers/moved"));
}

static void many_files(void)
{
	for (uint64_t i = 0; i < scaled(100000); i++) {
		note("make a header");
		must(close(file_open(context, text_of("programs/stress/%" PRIu64 ".h", i),
				     O_WRONLY | O_CREAT)));
	}
	require_names("programs/stress/kernels", usual_kernels());
	must(unlinkat(context, "programs/stress", AT_REMOVEDIR));
}

static void many_kernels(void)
{
	g_autoptr(GString) source = g_string_new(NULL);
	g_autoptr(GString) info = file_read(context, "info", SIZE_MAX);
	/* PoCL takes a good part of a second for each. */
	uint64_t count = scaled(strstr(info->str, "Portable Computing Language") ? 20 : 3000);

	for (uint64_t i = 0; i < count; i++)
		g_string_append_printf(source,
				       "KERNEL void k%" PRIu64 "(GLOBAL uint *x) { *x = 1; }\n", i);
	must(build(source));
	require_names("programs/p/kernels", count + usual_kernels());
	require_lines("programs/p/binary", 0);
}

static void long_build_log(void)
{
	g_autoptr(GString) source = g_string_new(NULL);
	g_autofree char *words = g_strnfill(1000, 'w');

	for (int i = 0; i < 2000; i++)
		g_string_append_printf(source, "#warning %s\n", words);
	must_fail(ENOEXEC, build(g_string_append(source, "#error and no more\n")));
	require_lines("programs/p/log", 100);
}

static void large_image(void)
{
	fill("programs/stress/data", scaled(GIB));
	require_names("programs/stress/kernels", usual_kernels());
	resize("programs/stress/data", 1);
	resize("programs/stress/image", 0);
	resize("programs/stress/image", GIB);
	require_names("programs/stress/kernels", 0);
}

static void full_profile(void)
{
	ctl(context, "alloc x 4\nset profile on\n");
	write_numbered("ctl", "alloc x 4 # ", "", 110000);
	require_lines("profile", 2);
	require_lines("trace.json", 100000);
	resize("profile", 0);
}

static void full_log(void)
{
	g_autofree char *name = g_strnfill(200, '\1');

	for (int i = 0; i < 10000; i++)
		must_fail(ENOENT, lines_send(context, "ctl", text_of("free %s\n", name)));
	require_lines("log", 10000);
}

static void large_host_buffer(void)
{
	uint64_t size = scaled(4 * GIB);

	fill("host/x", size);
	resize("host/x", 2 * size);
	resize("host/x", size / 2);
	/* Once a command has used it, its pages stay until it is mapped. */
	ctl(context, "fill host/x u8:1\n");
	resize("host/x", 1);
	must(close(file_open(context, "map/x", O_RDONLY)));
	fill("host/x", size);
	must(unlinkat(context, "host/x", 0));
	ctl(context, "trim\n");
}

static void nested_graphs(void)
{
	ctl(context, "alloc x 4\n");
	must(lines_send(context, "graphs/0", "alloc y 4\n"));
	for (int depth = 1; depth <= 4; depth++)
		write_numbered(text_of("graphs/%d", depth),
			       g_intern_string(text_of("replay %d # ", depth - 1)), "", 20);
	ctl(context, "replay 4\n");
}

static void long_graph(void)
{
	write_numbered("graphs/long", "run stress/add global=1 x ", "", scaled(FULL_COUNT));
	for (uint64_t i = 0; i < scaled(20000); i++) {
		int fd = file_open(context, "graphs/long", O_WRONLY | O_APPEND);

		must(lines_write(fd, "run stress/add global=1 x 1\n"));
		must(close(fd));
	}
}

static void blocked_queues(void)
{
	ctl(context, "alloc x 8\n");
	must(lines_send(context, "queues/first", "run stress/endless global=1 x\n"));
	await_status(context, "busy");
	for (int i = 0; i < 8000; i++)
		must(lines_send(context, text_of("queues/%d", i), "run stress/add global=1 x 1\n"));
	ctl(context, "reset\n");
}

static const struct load {
	const char *name;
	void (*run)(void);
} loads[] = {
	{ "many buffers", many_buffers },     { "many files", many_files },
	{ "many kernels", many_kernels },     { "a long build log", long_build_log },
	{ "a large image", large_image },     { "a full profile", full_profile },
	{ "a full log", full_log },	      { "a large host buffer", large_host_buffer },
	{ "nested graphs", nested_graphs },   { "a long graph", long_graph },
	{ "blocked queues", blocked_queues },
};

/* Whether the server's own thread is asleep, and so has nothing left to clear away. */
static bool is_at_rest(void)
{
	g_autoptr(GString) status =
		file_read(AT_FDCWD, text_of("/proc/%d/status", options.server), SIZE_MAX);

	return strstr(status->str, "State:\tS");
}

/* Removing the context afterwards is part of the load. */
static uint64_t measure(const struct load *load)
{
	must(truncate("../stalls", 0));
	context = context_make("load");
	load->run();
	must(close(context));
	must(rmdir("contexts/load"));
	while (!is_at_rest())
		g_usleep(1000);
	return longest_stall();
}

void run_stalls(void)
{
	unsigned failures = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(loads) && has_time(1, 1); i++) {
		uint64_t stall = UINT64_MAX;

		printf("%s:", loads[i].name);
		for (int attempt = 0; attempt < ATTEMPTS && stall > BOUND_MICROSECONDS; attempt++) {
			stall = measure(&loads[i]);
			printf("%s %.1f ms", attempt ? ", then" : "", (double)stall / 1000);
		}
		printf("\n");
		fflush(stdout);
		failures += stall > BOUND_MICROSECONDS;
	}
	require(!failures, "%u loads held the server for too long", failures);
}

bool stalls_were_short(void)
{
	uint64_t stall = longest_stall();

	printf("the longest stall took %.1f ms, and %.0f are allowed\n", (double)stall / 1000,
	       (double)BOUND_MICROSECONDS / 1000);
	return stall <= BOUND_MICROSECONDS;
}
