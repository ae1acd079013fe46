/*
 * A built program: native code together with the signatures, which drivers forget. Packed, it is
 * the file `binary` and an entry of the cache. Immutable, and shared between threads.
 */
#pragma once

#include "base/auto.h"
#include "model/device.h"
#include "model/signature.h"

#define BINARY_MAGIC "XPUFSBIN"

struct binary {
	char *backend, *platform, *device;
	char *log;
	GBytes *native;
	GPtrArray *signatures, *globals;
	bool has_state; /* a global that kernels can change */
	GBytes *packed;
};

struct binary *binary_create(const struct device *device, const char *log, GBytes *native,
			     const GPtrArray *signatures, const GPtrArray *globals,
			     struct error *err);

/* Reads the one that the bytes start with. Fails with ENOEXEC if it is damaged. */
struct binary *binary_unpack(GBytes *bytes, struct error *err);

struct binary *binary_ref(struct binary *binary);
void binary_unref(struct binary *binary);
DEFINE_AUTO(binary, binary_unref)

/* Whether it is for this device's driver. */
bool binary_suits(const struct binary *binary, const struct device *device);
