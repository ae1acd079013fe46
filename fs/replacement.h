/*
 * Copies between two names of one buffer, such as `cp x@f32 x@f64`. The names look like two files,
 * so the copier empties its target before it has read its source. What the buffer held is therefore
 * kept until the first write, and the process that holds the emptied file reads that instead.
 */
#pragma once

#include "async/waits.h"
#include "memory/view.h"
#include "request.h"

/* Offers `previous`, which may be NULL. `writer` is NULL unless the file is a view. */
void replacement_begin(struct file *file, struct entry *previous, struct view_writer *writer);

/* At the file's writes, and at its end. */
void replacement_end(const struct file *file);

/* The buffer that the request's open file reads, which is settled at its first read. */
WAITS struct buffer *replacement_source(struct request *request);

/* If the request's file cannot read what was offered, the buffer gets that back. */
WAITS void replacement_fail(struct request *request);
