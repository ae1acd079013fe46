/* flock(2). The kernel cannot do it for us, since each open of a file may have its own inode. */
#pragma once

#include "async/waits.h"
#include "request.h"

/* Waits, cancellably, unless `operation` has LOCK_NB. */
WAITS bool flock_apply(struct file *file, int operation, struct error *err);

void flock_release(const struct file *file);
