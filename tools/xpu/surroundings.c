#include "surroundings.h"

#include "io.h"
#include "program/includes.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/*
 * Drivers and compilers read variables of any name, so all count but these. They are those that
 * shells, terminals, make and GNU parallel change from one call to the next.
 */
static const char *const passing_variables[] = {
	"_",	      "PWD",	   "OLDPWD",	 "SHLVL",	"COLUMNS",    "LINES",
	"TERM*",      "COLORTERM", "WINDOWID",	 "TMUX*",	"STY",	      "WINDOW",
	"SSH_*",      "GPG_TTY",   "MAKEFLAGS",	 "MAKELEVEL",	"MAKE_TERM*", "MFLAGS",
	"PARALLEL_*", "XPU_MOUNT", "XPU_DEVICE", "XPU_CONTEXT",
};

/* In /proc/self/status: the user, the rights, the cores and the mask of new files. */
static const char *const inherited_fields[] = {
	"Umask:",	    "Uid:",	     "Gid:",	      "Groups:",
	"CapEff:",	    "CapBnd:",	     "NoNewPrivs:",   "Seccomp:",
	"Seccomp_filters:", "Cpus_allowed:", "Mems_allowed:",
};

/* Control groups choose the devices under Slurm and in containers. */
static const char *const inherited_texts[] = { "/proc/self/cgroup", "/proc/self/limits",
					       "/proc/self/attr/current" };

static const char *const namespaces[] = { "/proc/self/ns/mnt",	"/proc/self/ns/pid",
					  "/proc/self/ns/user", "/proc/self/ns/cgroup",
					  "/proc/self/ns/ipc",	"/proc/self/root" };

/* Installing a driver changes one of these. */
static const char *const driver_lists[] = { "/etc/ld.so.cache", "/etc/OpenCL/vendors" };

/* With these, a user or a scheduler says which devices a process may use. */
static const char *const device_variables[] = { "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
						"GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK" };

bool surroundings_are_batch_job(void)
{
	return g_getenv("SLURM_JOB_ID") != NULL;
}

bool surroundings_limit_devices(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(device_variables); i++)
		if (g_getenv(device_variables[i]))
			return true;
	return surroundings_are_batch_job();
}

char *program_directory(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);

	return g_path_get_dirname(self ? self : ".");
}

static bool is_passing(const char *assignment)
{
	g_autofree char *name = g_strndup(assignment, strcspn(assignment, "="));

	for (size_t i = 0; i < G_N_ELEMENTS(passing_variables); i++)
		if (*name == *passing_variables[i] && !fnmatch(passing_variables[i], name, 0))
			return true;
	return false;
}

static int compare_strings(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

GStrv surroundings_environment(void)
{
	GPtrArray *kept = g_ptr_array_new();

	for (char **assignment = environ; *assignment; assignment++)
		if (!is_passing(*assignment))
			g_ptr_array_add(kept, g_strdup(*assignment));
	g_ptr_array_sort(kept, compare_strings);
	g_ptr_array_add(kept, NULL);
	return (GStrv)g_ptr_array_free(kept, FALSE);
}

static void add_file(GChecksum *digest, int directory, const char *path, bool with_time)
{
	struct stat status = { 0 };

	fstatat(directory, path, &status, 0);

	uint64_t facts[] = { status.st_dev, status.st_ino, with_time ? status.st_mtim.tv_sec : 0,
			     with_time ? status.st_mtim.tv_nsec : 0 };
	g_checksum_update(digest, (const guchar *)facts, sizeof(facts));
}

static void add_programs(GChecksum *digest)
{
	g_autofree char *path = program_directory();
	DIR *directory = opendir(path);

	for (const struct dirent *file; directory && (file = readdir(directory));)
		if (!strcmp(file->d_name, "xpu") || g_str_has_prefix(file->d_name, "xpufs"))
			add_file(digest, dirfd(directory), file->d_name, true);
	if (directory)
		closedir(directory);
}

static void add_process(GChecksum *digest)
{
	struct error ignored;
	g_autoptr(GString) status = read_text_at(AT_FDCWD, "/proc/self/status", &ignored);
	int niceness = getpriority(PRIO_PROCESS, 0);

	for (size_t i = 0; status && i < G_N_ELEMENTS(inherited_fields); i++) {
		g_autofree char *value = line_after(status->str, inherited_fields[i]);

		checksum_add_text(digest, value);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(inherited_texts); i++) {
		g_autoptr(GString) text = read_text_at(AT_FDCWD, inherited_texts[i], &ignored);

		checksum_add_text(digest, text ? text->str : NULL);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(namespaces); i++)
		add_file(digest, AT_FDCWD, namespaces[i], false);
	g_checksum_update(digest, (const guchar *)&niceness, sizeof(niceness));
}

char *surroundings_digest(void)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
	g_auto(GStrv) environment = surroundings_environment();

	add_process(digest);
	add_programs(digest);
	for (size_t i = 0; i < G_N_ELEMENTS(driver_lists); i++)
		add_file(digest, AT_FDCWD, driver_lists[i], true);
	for (char **assignment = environment; *assignment; assignment++)
		checksum_add_text(digest, *assignment);
	return g_strdup(g_checksum_get_string(digest));
}
