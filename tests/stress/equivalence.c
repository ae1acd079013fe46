/*
 * The same random lines go once through queues and once through `ctl`, each on buffers and files of
 * their own. Most of these scripts fail on the way. Both must leave the same behind.
 */
#include "model.h"

#include <stdio.h>
#include <sys/stat.h>

#define BUFFER_COUNT 5
#define DEVICE_BUFFERS 3
#define FILE_COUNT 2
#define MOST_LINES 14
#define ABSENT (-1)

/* In the lines, this stands for the letter of the way: q for queues, and c for ctl. */
#define WAY "?"

struct plan {
	int buffers[BUFFER_COUNT], files[FILE_COUNT]; /* their sizes if nothing fails */
	GPtrArray *lines;
};

static const char *buffer_word(unsigned index)
{
	return text_of("%s/e%u" WAY "%u", index < DEVICE_BUFFERS ? "buffers" : "host", model.client,
		       index);
}

/* Files from FILE_COUNT on lie in a folder that is taken away while the lines are queued. */
static const char *file_path(unsigned index)
{
	return text_of("%s/e%u" WAY "%s%u", options.scratch, model.client,
		       index < FILE_COUNT ? "-" : "/", index);
}

static const char *for_way(const char *text, char way)
{
	return g_strdelimit((char *)text_of("%s", text), WAY, way);
}

static const char *any_line(struct plan *plan)
{
	unsigned to = below(BUFFER_COUNT), from = below(BUFFER_COUNT), file = below(FILE_COUNT);
	int *size = &plan->buffers[to], least = MIN(*size, plan->buffers[from]);
	unsigned choice = below(12);

	if (choice < 2 && plan->files[file] != ABSENT) {
		*size = plan->files[file];
		return text_of("load %s %s\n", buffer_word(to), file_path(file));
	}
	if (choice < 4 || *size == ABSENT) {
		*size = (int)(one_in(2) ? 64 : 1 + below(3000));
		return text_of("alloc %s %d\n", buffer_word(to), *size);
	}
	if (choice == 4) {
		*size = ABSENT;
		return text_of("free %s\n", buffer_word(to));
	}
	if (choice < 7) {
		plan->files[file] = *size;
		return text_of("save %s %s\n", buffer_word(to), file_path(file));
	}
	if (choice < 9 || least == ABSENT || to == from)
		return text_of("fill %s u8:%" PRIu64 "\n", buffer_word(to), below(256));
	if (choice == 9)
		return text_of("copy %s %s %d\n", buffer_word(from), buffer_word(to), least);
	return text_of("run stress/mix cover=%d local=64 %s %s %d 1\n", least, buffer_word(from),
		       buffer_word(to), least);
}

/* Returns a line that passes its check and fails later, or NULL. */
static const char *failing_line(const struct plan *plan)
{
	unsigned index = below(DEVICE_BUFFERS);

	if (plan->buffers[index] == ABSENT)
		return NULL;
	if (one_in(2))
		return text_of("save %s %s\n", buffer_word(index), file_path(FILE_COUNT));
	return text_of("run stress/poke global=1 %s %d\n", buffer_word(index),
		       plan->buffers[index]);
}

static GPtrArray *any_script(void)
{
	struct plan plan = { .lines = g_ptr_array_new_with_free_func(g_free) };
	unsigned count = 4 + below(MOST_LINES - 4), failure_at = below(count + 2);

	for (int i = 0; i < BUFFER_COUNT; i++)
		plan.buffers[i] = plan.files[i % FILE_COUNT] = ABSENT;
	for (unsigned i = 0; i < 2 * count; i++) {
		const char *line = i == count + failure_at ? failing_line(&plan) : NULL;

		/* From here on the writer is ahead of the device. */
		if (i == count)
			g_ptr_array_add(plan.lines,
					g_strdup_printf("alloc e%u" WAY
							" 8\nrun stress/stall global=1 e%u" WAY
							" 300000\n",
							model.client, model.client));
		g_ptr_array_add(plan.lines, g_strdup(line ? line : any_line(&plan)));
	}
	return plan.lines;
}

/* Returns whether all succeeded. Each queue waits for the other where the lines go over to it. */
static bool run_in_queues(int context, const GPtrArray *lines, const char *folder,
			  const char *moved)
{
	int queues[2];
	unsigned current = 0;
	bool went_well = true;

	for (unsigned i = 0; i < 2; i++)
		queues[i] = file_open(context, text_of("queues/e%u-%u", model.client, i),
				      O_RDWR | O_CREAT);
	for (unsigned i = 0; i < lines->len && went_well; i++) {
		if (one_in(4)) {
			went_well =
				lines_write(queues[!current],
					    text_of("wait e%u-%u\n", model.client, current)) > 0;
			current = !current;
		}
		went_well = went_well &&
			    lines_write(queues[current], for_way(lines->pdata[i], 'q')) > 0;
	}
	must(rename(folder, moved));
	for (unsigned i = 0; i < 2; i++) {
		char message[400] = "";

		/* This waits, and reports a failure, unless the open file has its own to tell. */
		ssize_t size = pread(queues[i], message, sizeof(message) - 1, 0);
		went_well &= !size;
		if (size > 0)
			note("a write had failed: %s", message);
		went_well &= !fsync(queues[i]);
		must(close(queues[i]));
	}
	return went_well;
}

static bool run_in_ctl(int context, const GPtrArray *lines)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < lines->len; i++)
		g_string_append(text, for_way(lines->pdata[i], 'c'));
	return lines_send(context, "ctl", text->str) > 0;
}

static void compare_and_remove(int directory, const char *pattern)
{
	g_autofree char *queued = g_strdup(for_way(pattern, 'q')),
			*direct = g_strdup(for_way(pattern, 'c'));
	bool exists = !faccessat(directory, direct, F_OK, 0);

	require(exists == !faccessat(directory, queued, F_OK, 0), "%s is %s, unlike %s", queued,
		exists ? "missing" : "there", direct);
	if (!exists)
		return;

	g_autoptr(GString) expected = file_read(directory, direct, SIZE_MAX);
	g_autoptr(GString) actual = file_read(directory, queued, SIZE_MAX);
	require_same(queued, 0, actual->str, actual->len, expected->str, expected->len);
	must(unlinkat(directory, queued, 0));
	must(unlinkat(directory, direct, 0));
}

/* Removes the folder of the files from FILE_COUNT on. Returns whether a save had ended there. */
static bool remove_folder(const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	bool was_saved = false;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		was_saved |= *name != '.';
		must(unlink(text_of("%s/%s", path, name)));
	}
	if (folder)
		must(rmdir(path));
	return was_saved;
}

bool step_equivalence(void)
{
	int context = any_side()->context;
	g_autoptr(GPtrArray) lines = any_script();
	g_autofree char *queued = g_path_get_dirname(for_way(file_path(FILE_COUNT), 'q'));
	g_autofree char *direct = g_path_get_dirname(for_way(file_path(FILE_COUNT), 'c'));
	g_autofree char *moved = g_strconcat(queued, "-moved", NULL);

	must(mkdir(queued, 0700));

	bool went_well = run_in_queues(context, lines, queued, moved);
	/* The save may have been quicker than the folder's removal. */
	if (remove_folder(moved))
		must(mkdir(direct, 0700));
	require(run_in_ctl(context, lines) == went_well, "the lines %s in queues, but not in ctl",
		went_well ? "succeeded" : "failed");
	remove_folder(direct);
	for (unsigned i = 0; i < BUFFER_COUNT; i++)
		compare_and_remove(context, buffer_word(i));
	for (unsigned i = 0; i < FILE_COUNT; i++)
		compare_and_remove(AT_FDCWD, file_path(i));
	compare_and_remove(context, text_of("buffers/e%u" WAY, model.client));
	return true;
}
