/* The most that a job's device can do, as measured. Its context has `profile` on. */
#pragma once

#include "job.h"

/* In GB/s read and written, by a copy of so many bytes. */
bool peak_of_bandwidth(struct job *job, uint64_t size, double *peak, struct error *err);

/* In GFLOP/s of f32. It stays 0 on a device with no compiler. `info` is the text of that file. */
bool peak_of_arithmetic(struct job *job, const char *info, double *peak, struct error *err);
