#pragma once

#include "base/error.h"

#include <stdint.h>

#define MAX_UNPACKED (UINT64_C(1) << 30)

enum packing { PACKED_BY_ZLIB, PACKED_BY_ZSTD, PACKED_BY_LZ4 };

/* The size that a zstd frame records; more than any limit if it does not. */
uint64_t unpacked_size_of_frame(GBytes *frame);

/* Fails with ENOEXEC unless it comes to just `size` bytes. */
GBytes *unpack(enum packing packing, GBytes *packed, uint64_t size, struct error *err);
