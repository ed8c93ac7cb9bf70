/* The full collection: marks the whole heap, slides the live objects together, and leaves them all old.
 *
 * New addresses are not stored in objects, whose headers keep their hash and lock bits. An object's is the base of
 * its card's worth of memory, plus the live words before it there, which one bitmap word counts. Regions that are
 * pinned, or nearly all live, stay as they are. */
#pragma once
#include "merapi/base/support.h"

/* With the world stopped and the TLABs retired. The last resort clears all soft references, squeezes out every dead
 * word, and moves large objects too if the heap is short of addresses. */
void compaction_run(bool is_last_resort);
