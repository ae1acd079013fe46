#include "memory/space.h"

#include "async/folders.h"
#include "memory/mapping.h"

struct memory_space *space_create(struct supervisor *supervisor)
{
	struct memory_space *space = g_rc_box_new0(struct memory_space);

	space->supervisor = supervisor_ref(supervisor);
	space->buffers = folder_create(0755);
	space->host = folder_create(0755);
	space->shared = folder_create(0755);
	space->host_pool = pool_create(mapping_source(space), &supervisor->settings.host_pool);
	return space;
}

struct memory_space *space_ref(struct memory_space *space)
{
	return g_rc_box_acquire(space);
}

static void space_finish(void *data)
{
	struct memory_space *space = data;

	entry_unref(space->buffers);
	entry_unref(space->host);
	entry_unref(space->shared);
	pool_destroy(space->host_pool);
	supervisor_unref(space->supervisor);
}

void space_unref(struct memory_space *space)
{
	if (space)
		g_rc_box_release_full(space, space_finish);
}

void space_close(struct memory_space *space)
{
	space->supervisor->settings.host_pool.size = 0;
	folder_close(space->buffers);
	folder_close(space->host);
	folder_close(space->shared);
	pool_trim(space->host_pool);
}
