/* The card table, which finds the references from old objects to young ones.
 *   [cards.old]    If a slot of an old object refers to a young one, its card and its summary byte are dirty.
 *   [cards.young]  The cards of young memory are always dirty. So the barrier, which writes only to a clean card,
 *                  writes neither them nor their summary, and pauses never look at them.
 * Cards are set when memory is taken; those of free memory mean nothing.
 *
 * A concurrent collector has a spare table. Swapping the two takes all the dirty cards at once, with no fence in the
 * barrier; until the spare one has been scanned, [cards.old] holds of the two together. */
#pragma once
#include "gc/geometry.h"
#include "gc/slots.h"
#include "merapi/base/vector.h"

static inline uint8_t *card_of(const void *address) {
    return &heap.card_table.cards[(uintptr_t)address >> CARD_SHIFT];
}

static inline uint8_t *card_summary_of(const void *address) {
    return &heap.card_table.summary[(uintptr_t)address >> CARD_SUMMARY_SHIFT];
}

/* The write barrier, for workers. */
static inline void card_mark(const void *slot) {
    if (__atomic_load_n(card_of(slot), __ATOMIC_RELAXED) == CARD_DIRTY)
        return;
    __atomic_store_n(card_of(slot), CARD_DIRTY, __ATOMIC_RELAXED);
    __atomic_store_n(card_summary_of(slot), CARD_DIRTY, __ATOMIC_RELAXED);
}

void cards_initialize(bool needs_spare);
void cards_attach(struct thread *thread);                         /* Makes its barrier use the present table. */
void cards_fill(const char *from, const char *to, uint8_t value); /* Whole cards, in both tables. */
/* The spare table is clean. Afterwards the caller runs cards_attach for every thread, before the list can change. */
void cards_swap(void);

/* A piece of old memory that has one summary byte. */
struct stripe {
    char *from;
    char *to;
    struct object *large; /* The one object that it is part of, or NULL in a region. */
};
typedef VECTOR(struct stripe) stripe_list;

/* Lists the stripes that the table's summary calls dirty, and cleans the summary; with no table, lists all. It leaves
 * out the regions that are being collected. The caller holds the heap's lock, or has stopped the world.
 *   [cards.stripes]  While a pause scans a table, nothing marks its cards, and an object that is promoted into its
 *                    stripes is whole before it has a start bit. */
void cards_gather_stripes(stripe_list *stripes, const struct card_table *table);

/* Workers claim several stripes at once, since most have only a few dirty cards. But a few stripes may lead to all of
 * Eden, and are then dealt out singly: workers that steal their tasks instead end up in each other's cache lines. */
enum { MOST_STRIPES_PER_PIECE = 8, PIECES_BEFORE_GROUPING = 64 };

static inline size_t cards_stripes_per_piece(const stripe_list *stripes) {
    return MIN(1 + stripes->count / PIECES_BEFORE_GROUPING, (size_t)MOST_STRIPES_PER_PIECE);
}

static inline size_t cards_piece_count(const stripe_list *stripes) {
    return (stripes->count + cards_stripes_per_piece(stripes) - 1) / cards_stripes_per_piece(stripes);
}

/* Cleans a piece's cards, and pushes from those that were dirty what slots_push_collected takes, referents too.
 * `consume` is called after every few cards. Whoever takes a slot marks its card again if need be. Returns how many
 * cards were dirty. */
size_t cards_scan_piece(const stripe_list *stripes, size_t piece, const struct card_table *table, struct worker *worker,
                        void (*consume)(struct worker *worker));
/* The same for one stripe while the program runs: pushes the slots that refer to young, large or candidate objects, and
 * touches none of those. With no table, every card counts as dirty. */
size_t cards_sift_stripe(const struct stripe *stripe, const struct card_table *table, struct worker *worker);
/* Moves a stripe's dirty cards from the spare table to the present one. */
void cards_merge_stripe(const struct stripe *stripe);
