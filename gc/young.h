/* The young collector, which all collectors share. It copies the live objects of Eden and the survivor regions to
 * new survivor regions, or to the old generation once they are old enough or the survivor space is full.
 *
 * An object that is pinned, or finds no room, is forwarded to itself, and its region stays as a survivor region. So
 * the pause always leaves a sound heap, whatever the collector decides to do next. */
#pragma once
#include "gc/geometry.h"

enum { AGE_COUNT = HEADER_AGE_MASK + 1 };

struct region;

struct young_plan {
    bool starts_cycle;           /* Every survivor becomes old, even one that cannot move. */
    struct region **old_regions; /* Candidates to evacuate as well, which makes the pause mixed. */
    size_t old_count;
};

/* Where a pause's time goes. The fixed part is all that does not depend on the size of the collected regions. */
enum pause_part { PART_FIXED, PART_CARDS, PART_REMEMBERED, PART_COPYING, PART_COUNT };

struct young_result {
    size_t survived[AGE_COUNT]; /* Bytes of young objects, by the age that they had before the pause. */
    size_t promoted[AGE_COUNT];
    size_t old_bytes_copied;
    size_t eden_bytes;
    size_t cards;
    size_t remembered_slots;
    int64_t part_nanos[PART_COUNT]; /* Of the time in which the workers ran. */
    bool has_failed;                /* Some object found no room. */
};

static inline size_t young_bytes_in(const size_t *by_age) {
    size_t sum = 0;
    for (size_t age = 0; age < AGE_COUNT; age++)
        sum += by_age[age];
    return sum;
}

static inline size_t young_bytes_copied(const struct young_result *result) {
    return young_bytes_in(result->survived) + young_bytes_in(result->promoted);
}

void young_initialize(void);
/* With the world stopped and the TLABs retired. Objects whose age has reached the threshold are promoted. */
void young_collect(const struct young_plan *plan, uint32_t tenuring_threshold, struct young_result *result);
