/* Remembered sets: for each region that is a candidate for evacuation, the old slots elsewhere that refer into it.
 * They hold slots and not cards, so using an entry costs one load. An entry may be repeated, or out of date.
 *   [remembered.complete]  Once rebuilding is done, every such slot is in the set, or in a dirty card.
 *   [remembered.stale]     An entry names the pause it was made after. It is void if its slot's region has been
 *                          collected since, because the slot may no longer be one. */
#pragma once
#include "gc/cards.h"
#include "gc/regions.h"

enum { REMEMBERED_BATCH = 512 };

/* Entries on their way to the sets, so that the lock is taken once for many. A zeroed one is empty. */
struct remembered_batch {
    size_t count;
    struct remembered_pair {
        reference *slot;
        struct region *target;
    } pairs[REMEMBERED_BATCH];
};

void remembered_flush(struct remembered_batch *batch);

static inline void remembered_add(struct remembered_batch *batch, reference *slot, const struct object *target) {
    if (region_number(slot) == region_number(target))
        return;
    batch->pairs[batch->count++] = (struct remembered_pair){slot, region_of(target)};
    if (batch->count == REMEMBERED_BATCH)
        remembered_flush(batch);
}

size_t remembered_count(const struct region *region);

/* With the world stopped, for the verifier: the slots that a pause would find through a candidate's set. */
void remembered_visit(const struct region *region, void (*visit)(const reference *slot));

/* These need the world stopped. A region whose set grows too large stops being a candidate by itself. */
void remembered_track(struct region *region);
void remembered_drop(struct region *region);
/* Makes these candidates the old part of the present pause, and returns how many pieces their sets come in. */
size_t remembered_begin_pause(struct region *const *collected, size_t count);
/* Pushes from one piece what slots_push_collected takes, and returns the number of its entries. */
size_t remembered_scan_piece(size_t piece, struct worker *worker);

/* While the program runs: remembers the stripe's slots that refer to candidates. With a table, only those in its dirty
 * cards, and a card that may refer to a young object is marked in the present table. Returns how many were. */
size_t remembered_sift_stripe(const struct stripe *stripe, const struct card_table *table);
