/* Sweeping: makes a hole of each gap between the objects that heap.live_starts names. The old holes are dropped first
 * and found again with their dead neighbours, so free memory coalesces by construction, and no dead object is read.
 *   [sweep.private]  Nothing is allocated in a region until the sweep has passed the place. */
#pragma once
#include "gc/regions.h"

/* With the world stopped. Frees the regions that hold nothing, and returns how many are left to sweep. The garbage in
 * those counts as free from now on, as far as `live_bytes`, an estimate for all old regions, tells of it. */
size_t sweep_begin(size_t live_bytes);
void sweep_piece(size_t piece); /* On any thread. The emptiest regions come first. */
/* After a compaction, in place of any sweep under way: the holes are just the ends of the regions. */
void sweep_region_ends(void);

size_t sweep_regions_left(void); /* Those being swept too. */
size_t sweep_expected_bytes(void);
