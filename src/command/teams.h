/* OpenMP's teams and threads, for every back end. */
#pragma once

#include "format/descriptor.h"
#include "model/protocol.h"
#include "model/settings.h"

/*
 * For a descriptor with `loop=`, or an OpenMP kernel with no size: sets the groups and their size.
 * A size of group that is given stays.
 */
void teams_choose(struct extents *extents, const struct signature *signature,
		  const struct device_info *device, const struct settings *settings);

/* Fails if a reduction would outgrow the limits that its compiler has set. */
bool teams_check(const struct geometry *geometry, const struct signature *signature,
		 struct error *err);
