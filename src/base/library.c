#include "base/library.h"

#include <dlfcn.h>

bool library_load(const char *const *files, const char *const *names, void **pointers,
		  struct error *err)
{
	static GMutex lock;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	size_t count = g_strv_length((char **)names);
	void *library = NULL;

	if (pointers[count - 1])
		return true;
	while (*files && !library)
		library = dlopen(*files++, RTLD_LAZY);
	for (size_t i = 0; i < count; i++) {
		pointers[i] = library ? dlsym(library, names[i]) : NULL;
		if (!pointers[i])
			return fail(err, ELIBACC, "this needs a library: %s", dlerror());
	}
	return true;
}
