/* Work on large trees of names, and the measure of how long the thread is held. */
#include "async/folders.h"

#include "async/stalls.h"
#include "async/task.h"
#include "check.h"

#define NAME_COUNT 5000
#define MILLISECOND 1000000

static unsigned alive;

static void count_death(G_GNUC_UNUSED void *object)
{
	alive--;
}

static void add_file(struct entry *folder, unsigned number)
{
	g_autofree char *name = g_strdup_printf("%05u", number);
	AUTO(entry) file = entry_create(ENTRY_DOCUMENT, 0, GUINT_TO_POINTER(number), count_death);

	alive++;
	entry_link(folder, name, file);
}

static void burn(int64_t nanoseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
	       nanoseconds);
}

/* Each visit removes the entry after it. */
static void visit_even(struct entry *entry, void *data)
{
	unsigned *expected = data;
	g_autofree char *next = g_strdup_printf("%05u", *expected + 1);

	g_assert_cmpuint(GPOINTER_TO_UINT(entry->object), ==, *expected);
	entry_remove(entry_child(entry->parent, next));
	*expected += 2;
}

static void walk_while_removing(G_GNUC_UNUSED void *unused)
{
	AUTO(entry) folder = folder_create(0);
	unsigned expected = 0;

	for (unsigned i = 0; i < NAME_COUNT; i++)
		add_file(folder, i * 7 % NAME_COUNT);
	folder_walk(folder, visit_even, &expected);
	g_assert_cmpuint(expected, ==, NAME_COUNT);
}

static void check_all_gone(void *was_called)
{
	g_assert_cmpuint(alive, ==, 0);
	*(bool *)was_called = true;
}

/* No one folder of this tree is large. */
static void grow_tree(struct entry *folder, unsigned levels)
{
	for (unsigned i = 0; i < 4; i++) {
		AUTO(entry) below = folder_create(0);

		add_file(folder, i);
		entry_link(folder, (char[]){ (char)('a' + i), 0 }, below);
		if (levels)
			grow_tree(below, levels - 1);
	}
}

static void close_with_slice_spent(G_GNUC_UNUSED void *unused)
{
	AUTO(entry) folder = folder_create(0);
	bool released = false;

	grow_tree(folder, 4);
	burn(2 * MILLISECOND);
	folder_close(folder);
	g_assert_cmpuint(alive, >, 1000);
	g_assert_null(entry_child(folder, "d"));
	folders_release_after(&released, check_all_gone);
	while (!released)
		task_yield();
}

static void burn_and_sleep(G_GNUC_UNUSED void *unused)
{
	stalls_forget();
	g_usleep(300000);
	task_yield();
	g_assert_cmpint(stalls_longest(), <, 150 * MILLISECOND);
	burn(160 * MILLISECOND);
	task_yield();
	g_assert_cmpint(stalls_longest(), >=, 150 * MILLISECOND);
}

static void in_task(const void *run)
{
	task_start((void (*)(void *))run, NULL);
	tasks_drain();
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/folders/walk", walk_while_removing, in_task);
	g_test_add_data_func("/folders/close", close_with_slice_spent, in_task);
	g_test_add_data_func("/stalls/cpu-time", burn_and_sleep, in_task);
	tasks_init();

	int status = g_test_run();
	tasks_finish();
	return status;
}
