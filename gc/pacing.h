/* When the concurrent collectors pause, and when they start a cycle. */
#pragma once
#include "merapi/threads/thread.h"

/* Sizes Eden so that the young generation takes this share of the next pause's budget. */
void pacing_plan_pause(double young_share);
/* For the collector's table: helps a cycle that is behind, and asks for a pause once the budget is used up. */
MAY_COLLECT bool pacing_pace(struct thread *self);

size_t pacing_old_after_pause(void); /* Its likely size, if Eden were collected now. */
/* The old generation's size at which a cycle must start to end in time, by what the last ones needed. */
size_t pacing_latest_start(void);
/* The size at which to start one: `latest`, or less where that keeps the heap small. But marking again finds nothing
 * unless the old generation has changed since it was last collected. */
size_t pacing_cycle_threshold(size_t latest, size_t old_after_cycle);
