#include "descriptors.h"

#include "caller.h"

#include <fcntl.h>
#include <string.h>

/* A table any larger takes over a millisecond to read, so another thread reads it. */
#define MOST_SLOTS_INLINE 256
/* A FUSE file's handle starts with the two halves of its node's number, the high one first. */
#define HANDLE_WORDS 3
#define MOST_ANCESTORS 64

/* A search that may run on another thread, so it has its own copy of all that it needs. */
struct search {
	pid_t thread;
	bool (*matches)(const struct search *search, const char *descriptor);
	uint64_t ino, node_id, position;
	bool shares_node;
	const char *name;
	bool found, unreadable;
};

/* Returns 0 if it cannot be told. It makes no request of the server. */
static uint64_t node_id_of(pid_t thread, const char *descriptor)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%s", thread, descriptor);
	uint32_t words[HANDLE_WORDS];
	g_autofree struct file_handle *handle = g_malloc0(sizeof(*handle) + sizeof(words));
	int mount;

	handle->handle_bytes = sizeof(words);
	if (name_to_handle_at(AT_FDCWD, path, handle, &mount, AT_SYMLINK_FOLLOW))
		return 0;
	memcpy(words, handle->f_handle, sizeof(words));
	return (uint64_t)words[0] << 32 | words[1];
}

/* Each open has a node of its own, unless it went through a link such as /dev/fd/N. */
static bool is_the_file(const struct search *search, const char *descriptor)
{
	g_autofree char *info = caller_read(search->thread, "fdinfo/", descriptor);

	if (caller_field(info, "\nino:", 10) != search->ino ||
	    caller_field(info, "\nflags:", 8) & O_PATH)
		return false;

	uint64_t node_id = node_id_of(search->thread, descriptor);
	if (node_id && node_id != search->node_id)
		return false;
	return (node_id && !search->shares_node) ||
	       caller_field(info, "pos:", 10) == search->position;
}

/* Returns the path that the descriptor was opened by, or NULL. */
static char *target_of(pid_t thread, const char *descriptor)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%s", thread, descriptor);

	return g_file_read_link(path, NULL);
}

/* `info` is a descriptor's fdinfo, or NULL. */
static bool only_reads(const char *info)
{
	return info && (caller_field(info, "\nflags:", 8) & O_ACCMODE) == O_RDONLY;
}

static bool reads_the_memory_file(const struct search *search, const char *descriptor)
{
	g_autofree char *target = target_of(search->thread, descriptor);

	if (!target || !g_str_has_prefix(target, "/memfd:"))
		return false;

	g_autofree char *info = caller_read(search->thread, "fdinfo/", descriptor);
	return caller_field(info, "\nino:", 10) == search->ino && only_reads(info);
}

static bool reads_the_name(const struct search *search, const char *descriptor)
{
	g_autofree char *target = target_of(search->thread, descriptor);
	const char *slash = target ? strrchr(target, '/') : NULL;

	if (!slash || !g_str_has_prefix(slash + 1, search->name))
		return false;

	/* A file of the mount shows as deleted once its name has been looked up again. */
	const char *suffix = slash + 1 + strlen(search->name);
	g_autofree char *info = caller_read(search->thread, "fdinfo/", descriptor);
	return (!*suffix || !strcmp(suffix, " (deleted)")) && only_reads(info);
}

static void scan(void *data)
{
	struct search *search = data;
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", search->thread);
	g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);

	search->unreadable = !descriptors;
	search->found = false;
	for (const char *name;
	     descriptors && !search->found && (name = g_dir_read_name(descriptors));)
		search->found = search->matches(search, name);
}

/*
 * Any thread but the request's own may enter execve() at any moment, and then hold up the
 * search until the server has answered its flush.
 */
static WAITS bool find(struct search *search, pid_t thread, struct caller_status status,
		       bool is_caller)
{
	search->thread = thread;
	search->found = false;
	search->unreadable = status.stage == CALLER_IN_EXEC;
	if (status.stage != CALLER_RUNNING)
		return false;
	if (is_caller && status.descriptor_slots <= MOST_SLOTS_INLINE)
		scan(search);
	else
		task_offload(scan, search);
	return search->found;
}

static struct search search_for(const struct file *file)
{
	return (struct search){ .matches = is_the_file,
				.ino = file->node->ino,
				.node_id = (uintptr_t)file->node,
				.position = file->position,
				.shares_node = file->node->open_files > 1 };
}

/* Looks at `process` and its ancestors, and stops short of the opener. */
static WAITS bool find_in_lineage(struct search *search, pid_t process, pid_t opener)
{
	for (int i = 0; i < MOST_ANCESTORS && process > 1 && process != opener; i++) {
		struct caller_status status = caller_status(process);

		if (find(search, process, status, false))
			return true;
		process = status.parent;
	}
	return false;
}

/* For a process that has used the file, so that it may hold it if that cannot be seen. */
static WAITS bool may_hold(struct search *search, pid_t process, pid_t opener)
{
	struct caller_status status = caller_status(process);

	return find(search, process, status, false) || search->unreadable ||
	       (process != opener && find_in_lineage(search, status.parent, opener));
}

WAITS bool descriptors_are_all_closed(const struct request *request)
{
	const struct file *file = request->file;
	struct search search = search_for(file);
	struct caller_status closer = caller_status(request->pid);
	pid_t writer = file->writer;

	/* Of another PID namespace, all that is known is whether the writer itself is closing. */
	if (closer.stage == CALLER_UNSEEN)
		return request->owner == file->writer_owner;
	if (closer.stage == CALLER_IN_EXEC || find(&search, request->pid, closer, true))
		return false;

	pid_t opener = file->opener_process;
	if (closer.process != opener &&
	    (may_hold(&search, opener, opener) || find_in_lineage(&search, closer.parent, opener)))
		return false;
	return writer == closer.process || writer == opener || !may_hold(&search, writer, opener);
}

WAITS bool descriptors_include(pid_t thread, const struct file *file)
{
	struct search search = search_for(file);

	return find(&search, thread, caller_status(thread), true);
}

WAITS bool descriptors_read_name(pid_t thread, const char *name)
{
	struct search search = { .matches = reads_the_name, .name = name };

	return find(&search, thread, caller_status(thread), true);
}

WAITS bool descriptors_read_memory_file(pid_t thread, uint64_t ino)
{
	struct search search = { .matches = reads_the_memory_file, .ino = ino };

	return find(&search, thread, caller_status(thread), true);
}
