/* The devices of this machine. */
#pragma once

#include "base/error.h"
#include "model/info.h"

struct backend_kind {
	const char *name;      /* its worker is xpufs-NAME */
	const char *directory; /* to which a number is added */
	const char *loader;    /* the library without which it is simply absent */
	const char *language;  /* of IMAGE_SOURCE */
	const char *telltale;  /* a word that marks source as that language */
};

struct device {
	char *directory;
	const struct backend_kind *backend;
	char *worker; /* the program's path */
	char *driver;
	char *index; /* among the driver's devices */
	struct device_info info;
	const GPtrArray *all; /* the mount's devices, this one among them */
};

extern const struct backend_kind backend_kinds[];
extern const unsigned backend_kind_count;
extern const char *const device_kind_names[DEVICE_KIND_COUNT];
extern const char *const memory_model_names[MEMORY_MODEL_COUNT];

void device_destroy(struct device *device);

bool device_builds(const struct device *device, const char *language);

/* The best one that builds OpenCL C, or failing that the best. `devices` is not empty. */
const struct device *devices_default(const GPtrArray *devices);

void device_append_info(GString *text, const struct device *device);
void devices_append_table(GString *text, const GPtrArray *devices);
