/* A pause: one young or full collection, with all that surrounds it: verifying, resizing, counting and logging.
 * The caller has stopped the world. */
#pragma once
#include "merapi/base/support.h"

bool pause_young(const char *cause); /* False if some survivor found no room. */
void pause_full(const char *cause, bool is_last_resort);
