/* Gets the regions of an engine's pools from its worker, within the setting `memory_limit`. */
#pragma once

#include "engine/engine.h"

/* Makes the pools. */
void regions_start(struct engine *engine);

/* The engine's process has ended, so it holds no memory of the device. */
void regions_note_departure(struct engine *engine);
