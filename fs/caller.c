#include "caller.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the field after the command's name. */
#define EXIT_CODE_FIELD 49

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define PATIENT_SIGNALS                                                                            \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGCONT))

static char *read_proc(pid_t thread, const char *directory, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s%s", thread, directory, name);
	g_autofree char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return g_steal_pointer(&text);
}

static uint64_t field(const char *text, const char *label, int base)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? g_ascii_strtoull(found + strlen(label), NULL, base) : 0;
}

bool caller_is_server(pid_t thread)
{
	static pid_t server;

	if (!server)
		server = getpid();
	return thread && !tgkill(server, thread, 0);
}

pid_t caller_process(pid_t thread)
{
	g_autofree char *status = read_proc(thread, "", "status");

	return status ? (pid_t)field(status, "\nTgid:", 10) : thread;
}

bool caller_has_urgent_signal(pid_t thread)
{
	g_autofree char *status = read_proc(thread, "", "status");
	uint64_t pending = field(status, "\nSigPnd:", 16) | field(status, "\nShdPnd:", 16);

	return !status || pending & ~field(status, "\nSigBlk:", 16) & ~PATIENT_SIGNALS;
}

bool caller_was_killed(pid_t thread)
{
	g_autofree char *stat = read_proc(thread, "", "stat");
	const char *after_name = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(after_name ? after_name + 2 : "", " ", -1);

	return g_strv_length(fields) > EXIT_CODE_FIELD &&
	       g_ascii_strtoull(fields[EXIT_CODE_FIELD], NULL, 10) & 0x7f;
}

bool caller_maps(pid_t thread, uint64_t ino)
{
	g_autofree char *maps = read_proc(thread, "", "maps");
	g_autofree char *row = g_strdup_printf("p \\w+ 00:\\w+ %" G_GUINT64_FORMAT " ", ino);

	return !maps || g_regex_match_simple(row, maps, G_REGEX_RAW, 0);
}

bool caller_still_holds(pid_t thread, uint64_t ino, uint64_t position)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo", thread);
	g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);

	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *info = read_proc(thread, "fdinfo/", name);

		if (field(info, "\nino:", 10) == ino && field(info, "pos:", 10) == position)
			return true;
	}
	return false;
}
