/* Concurrent refinement: takes the dirty cards by swapping the tables, and scans them while the program runs, so that
 * a pause is left only those that refer to young objects. One background thread does it. */
#pragma once
#include "merapi/threads/thread.h"

bool refinement_is_wanted(void);
MAY_COLLECT bool refinement_step(struct thread *self); /* False if there was nothing to do. */
void refinement_stop(void);                            /* With the world stopped: gives back what it has not scanned. */
