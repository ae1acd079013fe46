/* Work on a tree of names that may be too large for one slice. */
#pragma once

#include "async/waits.h"
#include "base/entry.h"

typedef WAITS void entry_visitor(struct entry *entry, void *data);

/* Visits the folder's entries in order of name. One that is named meanwhile may be left out.
 */
WAITS void folder_each(struct entry *folder, entry_visitor *visit, void *data);

/* The same for everything below `folder` that is not a folder. */
WAITS void folder_walk(struct entry *folder, entry_visitor *visit, void *data);

/*
 * Removes the folder, which may be the top of a tree. No path leads into it any more, but a task
 * may still have to remove what is below it.
 */
void folder_close(struct entry *folder);

/* Calls `release` once the folders that were closed so far are empty, which may be now. */
void folders_release_after(void *object, GDestroyNotify release);
