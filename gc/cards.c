#include "gc/cards.h"

#include <string.h>

#include "gc/large_space.h"
#include "gc/regions.h"

enum {
    STRIPE_SIZE = 1 << CARD_SUMMARY_SHIFT,
    SLOTS_PER_TASK = 16,         /* Looking at this many costs about as much as one task. */
    LONGEST_RUN = 4 * CARD_SIZE, /* So that what is prefetched is still in the cache when it is used. */
};

struct stripe {
    char *from;
    char *to;
    struct object *large; /* The one object that it is part of, or NULL in a region. */
};

static VECTOR(struct stripe) stripes;

void cards_fill(const char *from, const char *to, uint8_t value) {
    memset(card_of(from), value, card_of(to) - card_of(from));
}

static void gather(char *from, char *to, struct object *large) {
    const uint8_t *end = card_summary_of(to - 1) + 1;
    for (const uint8_t *byte = card_summary_of(from); (byte = memchr(byte, CARD_DIRTY, end - byte)); byte++) {
        char *start = (char *)((uintptr_t)(byte - heap.card_summary) << CARD_SUMMARY_SHIFT);
        VECTOR_PUSH(&stripes, (struct stripe){MAX(start, from), MIN(start + STRIPE_SIZE, to), large});
    }
}

size_t cards_gather_stripes(void) {
    stripes.count = 0;
    FOR_EACH_REGION (region) {
        if (region->kind == REGION_OLD && region_used(region) > 0)
            gather(region->bottom, (char *)align_up((uintptr_t)region->top, CARD_SIZE), NULL);
    }
    FOR_EACH_LARGE_OBJECT (large) {
        if (!large->is_young)
            gather(large->start, large->start + large->size, large_object_of(large));
    }
    /* Only now, since two large objects can share a byte. */
    for (size_t i = 0; i < stripes.count; i++)
        *card_summary_of(stripes.items[i].from) = CARD_CLEAN;
    return stripes.count;
}

/* A run of dirty cards. */
struct run {
    reference *from;
    reference *to;
    struct worker *worker;
};

static ALWAYS_INLINE void clip_to_run(void *context, reference *from, reference *to) {
    const struct run *run = context;
    from = MAX(from, run->from);
    to = MIN(to, run->to);
    if (from < to)
        slots_push_collected(run->worker, from, to);
}

static ALWAYS_INLINE void scan_object(struct run *run, const struct object *object) {
    const struct class *class = object_class(object);
    if (class_has_slots(class))
        slots_walk_all(object, class, clip_to_run, run);
}

/* Only the first and the last object can reach outside the run. `known` is the region's bottom or an earlier start,
 * and the result is the same for the next run. */
static size_t scan_objects_in_run(struct run *run, size_t known) {
    size_t from = word_number(run->from);
    size_t to = word_number(run->to);
    size_t before = bitmap_find_last(heap.live_starts, known, from);
    if (before < from && !bitmap_test(heap.live_starts, from))
        scan_object(run, object_at_word(before));
    size_t last = bitmap_find_last(heap.live_starts, from, to);
    if (last == to)
        return before;
    for (size_t word = from; word < last; word += BITMAP_WORD_BITS) {
        uint64_t starts = heap.live_starts[word / BITMAP_WORD_BITS] & bitmap_range_mask(word, last);
        for (; starts; starts &= starts - 1) {
            const struct object *object = object_at_word(word + __builtin_ctzll(starts));
            slots_walk_all(object, object_class(object), slots_push_collected, run->worker);
        }
    }
    scan_object(run, object_at_word(last));
    return last;
}

static char *address_of_card(const uint8_t *card) {
    return (char *)((uintptr_t)(card - heap.cards) << CARD_SHIFT);
}

/* Scattered dirty cards are each a cache miss or two, which this lets overlap. */
static void prefetch_dirty_cards(const struct stripe *stripe, const uint8_t *card, const uint8_t *end) {
    for (; (card = memchr(card, CARD_DIRTY, end - card)); card++) {
        const char *start = address_of_card(card);
        __builtin_prefetch(start);
        if (!stripe->large)
            __builtin_prefetch(&heap.live_starts[card - heap.cards]);
    }
}

void cards_scan_stripe(size_t index, struct worker *worker, void (*consume)(struct worker *worker)) {
    const struct stripe *stripe = &stripes.items[index];
    size_t known = word_number((char *)align_down((uintptr_t)stripe->from, heap.region_size));
    uint8_t *card = card_of(stripe->from);
    uint8_t *end = card_of(stripe->to);
    prefetch_dirty_cards(stripe, card, end);
    while ((card = memchr(card, CARD_DIRTY, end - card))) {
        struct run run = {.from = (reference *)address_of_card(card), .worker = worker};
        const uint8_t *longest = MIN(card + LONGEST_RUN / CARD_SIZE, end);
        while (card < longest && *card == CARD_DIRTY)
            *card++ = CARD_CLEAN;
        run.to = (reference *)address_of_card(card);
        if (stripe->large)
            scan_object(&run, stripe->large);
        else
            known = scan_objects_in_run(&run, known);
        worker->credit -= (run.to - run.from) / SLOTS_PER_TASK;
        consume(worker);
    }
}
