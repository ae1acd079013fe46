/* From the sizes that a descriptor gives to whole groups, for every back end. */
#pragma once

#include "format/descriptor.h"
#include "model/protocol.h"
#include "model/settings.h"

/* Checks the sizes and chooses the group size if need be. Some count of groups may be 0. */
bool geometry_resolve(const struct extents *extents, const struct signature *signature,
		      const struct device_info *device, const struct settings *settings,
		      struct geometry *geometry, struct error *err);

static inline bool geometry_is_empty(const struct geometry *geometry)
{
	return !geometry->groups[0] || !geometry->groups[1] || !geometry->groups[2];
}
