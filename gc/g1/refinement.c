#include "gc/g1/refinement.h"

#include "gc/g1/remembered_sets.h"
#include "gc/predictor.h"
#include "merapi/base/log.h"
#include "merapi/threads/safepoint.h"

#define CARDS_BUDGET_SHARE 0.25 /* Fewer new cards than a pause can scan in this much of its time are left to it. */

static stripe_list stripes;
static size_t next_stripe;
static size_t cards_per_stripe;
static size_t cards_kept;

bool refinement_is_wanted(void) {
    struct pause_work work = {.cards = (double)heap_dirtied_cards};
    return predictor_predict(work).nanos[PART_CARDS] > predictor_budget() * CARDS_BUDGET_SHARE;
}

/* No pause can come between the swap and the end of this function. */
MAY_COLLECT static void take_cards(struct thread *self) {
    threads_lock(self);
    cards_swap();
    handshake_all(self, cards_attach);
    threads_unlock();
    size_t count = predictor_dirty_cards();
    predictor_set_dirty_cards(count);
    LOCK_SCOPE(&heap.lock);
    cards_gather_stripes(&stripes, &heap.spare_card_table);
    next_stripe = 0;
    cards_per_stripe = count / MAX(stripes.count, 1);
    cards_kept = 0;
    log_debug(LOG_GC_REFINE, "Refining about %zu cards in %zu stripes", count, stripes.count);
}

bool refinement_step(struct thread *self) {
    if (next_stripe == stripes.count) {
        if (!refinement_is_wanted())
            return false;
        take_cards(self);
    } else {
        cards_kept += remembered_sift_stripe(&stripes.items[next_stripe++], &heap.spare_card_table);
    }
    predictor_carry_cards(cards_kept + cards_per_stripe * (stripes.count - next_stripe));
    return true;
}

void refinement_stop(void) {
    while (next_stripe < stripes.count)
        cards_merge_stripe(&stripes.items[next_stripe++]);
}
