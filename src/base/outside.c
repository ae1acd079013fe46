#include "base/outside.h"

#include "base/memfd.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* In one path, as in Linux. */
#define MAX_LINKS 40

static bool fail_path(const char *path, struct error *err)
{
	if (errno == EDEADLK)
		return fail(err, EINVAL,
			    "%s is inside the mount: use cp there, or give the whole path of a "
			    "file outside",
			    path);
	return fail_errno(err, path);
}

/* A link such as /dev/stdin would lead to the server's own files, so none is followed. */
static int resolve(pid_t client, const char *path)
{
	g_autofree char *cwd = g_strdup_printf("/proc/%d/cwd", client);
	g_auto(owned_fd) start = *path == '/' ? -1 : open(cwd, O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };

	if (*path != '/' && start < 0)
		return -1;
	return (int)syscall(SYS_openat2, start, path, &how, sizeof(how));
}

static char *own_link(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

static bool is_regular(int fd, const char *path, struct stat *status, struct error *err)
{
	if (fd < 0 ? errno != ELOOP : fstat(fd, status) != 0)
		return fail_path(path, err);
	return (fd >= 0 && S_ISREG(status->st_mode)) ||
	       fail(err, EINVAL, "%s is not a regular file: use cat and the buffer's own file",
		    path);
}

int outside_open(pid_t client, const char *path, uint64_t *size, struct error *err)
{
	g_auto(owned_fd) found = resolve(client, path);
	struct stat status;
	char byte;

	if (!is_regular(found, path, &status, err))
		return -1;

	g_autofree char *link = own_link(found);
	g_auto(owned_fd) fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		fail_path(path, err);
		return -1;
	}
	if (!status.st_size && pread(fd, &byte, 1, 0) > 0) {
		error_set(err, EINVAL,
			  "%s does not tell its size: use cat and the buffer's own file", path);
		return -1;
	}
	*size = status.st_size;
	return g_steal_fd(&fd);
}

static char *real_path(int fd)
{
	g_autofree char *link = fd < 0 ? NULL : own_link(fd);

	return link ? g_file_read_link(link, NULL) : NULL;
}

/*
 * Where the file is, or where open() would create it: at the end of any links. Sets errno. It goes
 * by the directory, since an open file has no path once another save has replaced it.
 */
static char *follow_links(pid_t client, const char *path)
{
	g_autofree char *next = g_strdup(path);

	for (int links = 0; links <= MAX_LINKS; links++) {
		g_autofree char *directory = g_path_get_dirname(next);
		g_autofree char *name = g_path_get_basename(next);
		g_auto(owned_fd) found = resolve(client, directory);
		g_autofree char *real = real_path(found);

		if (!real)
			return NULL;

		g_autofree char *place = g_build_filename(real, name, NULL);
		g_autofree char *target = g_file_read_link(place, NULL);
		if (!target)
			return g_steal_pointer(&place);
		g_free(next);
		next = g_build_filename(g_path_is_absolute(target) ? "" : real, target, NULL);
	}
	errno = ELOOP;
	return NULL;
}

/* The target's path with no links in it. `*exists` says whether `status` was set. */
static char *find_target(pid_t client, const char *path, struct stat *status, bool *exists,
			 struct error *err)
{
	g_auto(owned_fd) found = resolve(client, path);

	*exists = found >= 0 || errno != ENOENT || g_str_has_suffix(path, "/");
	if (*exists && !is_regular(found, path, status, err))
		return NULL;

	char *target = follow_links(client, path);
	if (!target)
		fail_path(path, err);
	return target;
}

static char *target_key(const char *target)
{
	g_autofree char *directory = g_path_get_dirname(target);
	struct stat status;

	if (stat(directory, &status))
		return NULL;
	return g_strdup_printf("%ju:%ju%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			       strrchr(target, '/'));
}

char *outside_key(pid_t client, const char *path)
{
	struct error ignored;
	struct stat status;
	bool exists;
	g_autofree char *target = find_target(client, path, &status, &exists, &ignored);

	return target ? target_key(target) : NULL;
}

/* A user may give a file to a group of their own, and only root may give it to another user. */
static bool take_identity(int fd, const struct stat *old)
{
	G_GNUC_UNUSED int refused = fchown(fd, (uid_t)-1, old->st_gid);

	if (fchmod(fd, old->st_mode & ACCESSPERMS))
		return false;
	refused = fchown(fd, old->st_uid, (gid_t)-1);
	return true;
}

bool replacement_start(struct replacement *replacement, pid_t client, const char *path,
		       struct error *err)
{
	struct stat old = { 0 };
	bool exists;

	*replacement =
		(struct replacement){ find_target(client, path, &old, &exists, err), .fd = -1 };
	if (!replacement->target)
		return false;
	if ((exists && access(replacement->target, W_OK)) ||
	    !(replacement->key = target_key(replacement->target)))
		return fail_path(path, err);

	g_autofree char *directory = g_path_get_dirname(replacement->target);
	g_autofree char *temporary = g_build_filename(directory, ".xpufs-XXXXXX", NULL);
	replacement->fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, exists ? 0600 : 0666);
	if (replacement->fd < 0)
		return fail_path(path, err);
	replacement->temporary = g_steal_pointer(&temporary);
	return !exists || take_identity(replacement->fd, &old) || fail_path(path, err);
}

bool replacement_commit(struct replacement *replacement, struct error *err)
{
	if (close(g_steal_fd(&replacement->fd)) ||
	    rename(replacement->temporary, replacement->target))
		return fail_errno(err, replacement->target);
	g_clear_pointer(&replacement->temporary, g_free);
	return true;
}

void replacement_finish(struct replacement *replacement)
{
	if (replacement->fd >= 0)
		close(replacement->fd);
	if (replacement->temporary)
		g_unlink(replacement->temporary);
	g_free(replacement->temporary);
	g_free(replacement->key);
	g_free(replacement->target);
}
