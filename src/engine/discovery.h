#pragma once

#include "model/device.h"

/* Which devices to show. What is empty admits all. */
struct device_filter {
	unsigned backends; /* a bit for each */
	unsigned kinds;	   /* a bit for each */
	GPtrArray *directories;
};

/*
 * Asks each driver for its devices, in a process of its own and all at once. Runs the event loop
 * until they have answered. What went wrong is added to `problems`, a line each.
 */
GPtrArray *devices_discover(const char *worker_directory, struct device_filter filter,
			    GString *problems);
