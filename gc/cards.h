/* The card table, which finds the references from old objects to young ones.
 *   [cards.old]    If a slot of an old object refers to a young one, its card and its summary byte are dirty.
 *   [cards.young]  The cards of young memory are always dirty. So the barrier, which writes only to a clean card,
 *                  writes neither them nor their summary, and pauses never look at them.
 * Cards are set when memory is taken; those of free memory mean nothing. */
#pragma once
#include "gc/geometry.h"
#include "gc/slots.h"

static inline uint8_t *card_of(const void *address) {
    return &heap.cards[(uintptr_t)address >> CARD_SHIFT];
}

static inline uint8_t *card_summary_of(const void *address) {
    return &heap.card_summary[(uintptr_t)address >> CARD_SUMMARY_SHIFT];
}

/* The write barrier, for workers. */
static inline void card_mark(const void *slot) {
    if (__atomic_load_n(card_of(slot), __ATOMIC_RELAXED) == CARD_DIRTY)
        return;
    __atomic_store_n(card_of(slot), CARD_DIRTY, __ATOMIC_RELAXED);
    __atomic_store_n(card_summary_of(slot), CARD_DIRTY, __ATOMIC_RELAXED);
}

void cards_fill(const char *from, const char *to, uint8_t value); /* Whole cards. */

/* Lists the stripes of old memory that the summary calls dirty, cleans the summary, and returns their number.
 *   [cards.stripes]  Nothing is promoted into a card of a stripe, so scanning never races with copying. */
size_t cards_gather_stripes(void);
/* Cleans a stripe's cards, and pushes from those that were dirty what slots_push_collected takes, referents too.
 * `consume` is called after every few cards. Whoever takes a slot marks its card again if need be. */
void cards_scan_stripe(size_t index, struct worker *worker, void (*consume)(struct worker *worker));
