/* The mount's files, as clients use them. `context` is a context's directory, open. */
#pragma once

#include "client.h"

/* Makes contexts/NAME, with the program `stress`. It goes when this process does. */
int context_make(const char *name);

/* Gives the device's own context the program. */
int context_of_device(void);

void program_make(int context, const char *name);

int file_open(int context, const char *path, int flags);
void file_write(int fd, const void *data, size_t size);
void file_replace(int context, const char *path, const void *data, size_t size);

/* Reads to the end of the file, or until there are at least `enough` bytes. */
GString *file_read(int context, const char *path, size_t enough);

/* The number after the last `label` in a file, or 0. */
uint64_t file_number(int context, const char *path, const char *label);

/* The first value of a buffer of u32 must be this. */
void require_value(int context, const char *path, uint32_t expected);

/* One write of lines, noted as a step. Returns what write() does. */
ssize_t lines_write(int fd, const char *lines);

/* The same through a file opened for the purpose, which is created if it is a queue. */
ssize_t lines_send(int context, const char *path, const char *lines);

#define ctl(context, ...) must(lines_send(context, "ctl", text_of(__VA_ARGS__)))

/* Waits until the context's status starts with this word. */
void await_status(int context, const char *word);
