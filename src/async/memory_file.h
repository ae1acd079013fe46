/* Moves bytes into and out of memory files, on another thread where they are many. */
#pragma once

#include "async/waits.h"
#include "base/error.h"

/* Returns a descriptor, or -1. `content` may be NULL. */
WAITS int memory_file_create(GBytes *content, struct error *err);

/* Closes the file, which may be -1, and returns what it held. */
WAITS GBytes *memory_file_collect(int fd);

/* For a file of about this size, whose pages may go with it. */
WAITS void memory_file_close(int fd, size_t size);
