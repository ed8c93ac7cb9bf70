/* The young collector, which all collectors share. It copies the live objects of Eden and the survivor regions to
 * new survivor regions, or to the old generation once they are old enough or the survivor space is full.
 *
 * An object that is pinned, or finds no room, is forwarded to itself, and its region stays as a survivor region. So
 * the pause always leaves a sound heap, whatever the collector decides to do next. */
#pragma once
#include "gc/geometry.h"

enum { AGE_COUNT = HEADER_AGE_MASK + 1 };

struct young_result {
    size_t survived[AGE_COUNT]; /* Bytes, by the age that they had before the pause. */
    size_t promoted[AGE_COUNT];
    bool has_failed; /* Some object found no room. */
};

void young_initialize(void);
/* With the world stopped and the TLABs retired. Objects whose age has reached the threshold are promoted. */
void young_collect(uint32_t tenuring_threshold, struct young_result *result);
