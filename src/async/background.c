#include "async/background.h"

#include "async/sanitizers.h"
#include "async/task.h"

struct garbage {
	GDestroyNotify destroy;
	void *data;
};

static GThreadPool *thread;

static void collect(void *item, G_GNUC_UNUSED void *unused)
{
	g_autofree struct garbage *garbage = item;

	FOR_TSAN(__tsan_acquire(garbage));
	garbage->destroy(garbage->data);
}

void background_free(GDestroyNotify destroy, void *data)
{
	if (!tasks_may_start_threads()) {
		destroy(data);
		return;
	}

	struct garbage *garbage = g_memdup2(&(struct garbage){ destroy, data }, sizeof(*garbage));
	if (!thread)
		thread = g_thread_pool_new(collect, NULL, 1, FALSE, NULL);
	FOR_TSAN(__tsan_release(garbage));
	g_thread_pool_push(thread, garbage, NULL);
}

void background_free_sized(GDestroyNotify destroy, void *data, size_t size)
{
	if (data && size > FEW_BYTES)
		background_free(destroy, data);
	else if (data)
		destroy(data);
}

void background_free_bytes(GBytes *bytes)
{
	background_free_sized((GDestroyNotify)g_bytes_unref, bytes,
			      bytes ? g_bytes_get_size(bytes) : 0);
}

void background_finish(void)
{
	if (thread)
		g_thread_pool_free(g_steal_pointer(&thread), FALSE, TRUE);
}
