#include "flock.h"

#include <sys/file.h>

static GSList *shared, *exclusive; /* struct file */
static struct waiters waiters;

static int compare_ino(const void *a, const void *b)
{
	return ((const struct file *)a)->node->ino != ((const struct file *)b)->node->ino;
}

void flock_release(const struct file *file)
{
	shared = g_slist_remove(shared, file);
	exclusive = g_slist_remove(exclusive, file);
	task_wake_all(&waiters);
}

WAITS bool flock_apply(struct file *file, int operation, struct error *err)
{
	GSList **holders = operation & LOCK_EX ? &exclusive : &shared;

	if (!(operation & LOCK_UN) && g_slist_find(*holders, file))
		return true;
	flock_release(file);
	if (operation & LOCK_UN)
		return true;
	while (g_slist_find_custom(exclusive, file, compare_ino) ||
	       (operation & LOCK_EX && g_slist_find_custom(shared, file, compare_ino))) {
		if (operation & LOCK_NB)
			return fail_plainly(err, EWOULDBLOCK);
		if (!task_wait_cancellable(&waiters, err))
			return false;
	}
	*holders = g_slist_prepend(*holders, file);
	return true;
}
