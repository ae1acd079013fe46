/* Gets the regions of an engine's pools from its worker, within the setting `memory_limit`. */
#pragma once

#include "engine/engine.h"

/* Makes the pools. */
void regions_start(struct engine *engine);

/* Has every engine give its free memory back to the device, and waits, cancellably, for that. */
WAITS void regions_await_returns(struct engine *own);

/* The engine's process has ended, so it holds no memory of the device. */
void regions_note_departure(struct engine *engine);
