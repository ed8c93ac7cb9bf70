#include "gc/cards.h"

#include <string.h>

#include "gc/large_space.h"
#include "gc/regions.h"
#include "gc/side_table.h"

enum {
    STRIPE_SIZE = 1 << CARD_SUMMARY_SHIFT,
    SLOTS_PER_TASK = 16,         /* Looking at this many costs about as much as one task. */
    LONGEST_RUN = 4 * CARD_SIZE, /* So that what is prefetched is still in the cache when it is used. */
    CARDS_PER_STRIPE = STRIPE_SIZE / CARD_SIZE,
    PREFETCHED_RUNS = 4,
    CARDS_PER_WORD = sizeof(uint64_t),
};

_Atomic size_t heap_dirtied_cards;

static struct card_table reserve_table(void) {
    return (struct card_table){side_table_reserve(((uintptr_t)heap.end >> CARD_SHIFT) + CARDS_PER_WORD),
                               side_table_reserve((uintptr_t)heap.end >> CARD_SUMMARY_SHIFT)};
}

void cards_initialize(bool needs_spare) {
    heap.card_table = reserve_table();
    if (needs_spare)
        heap.spare_card_table = reserve_table();
}

void cards_attach(struct thread *thread) {
    thread->card_table = heap.card_table.cards;
    thread->card_summary = heap.card_table.summary;
}

static uint8_t *card_in(const struct card_table *table, const void *address) {
    return &table->cards[(uintptr_t)address >> CARD_SHIFT];
}

void cards_fill(const char *from, const char *to, uint8_t value) {
    size_t count = (size_t)(card_of(to) - card_of(from));
    memset(card_of(from), value, count);
    if (heap.spare_card_table.cards)
        memset(card_in(&heap.spare_card_table, from), value, count);
}

void cards_swap(void) {
    LOCK_SCOPE(&heap.lock);
    struct card_table taken = heap.card_table;
    heap.card_table = heap.spare_card_table;
    heap.spare_card_table = taken;
}

static void gather(stripe_list *stripes, const struct card_table *table, struct stripe range) {
    size_t end = ((uintptr_t)(range.to - 1) >> CARD_SUMMARY_SHIFT) + 1;
    for (size_t number = (uintptr_t)range.from >> CARD_SUMMARY_SHIFT; number < end; number++) {
        if (table) {
            const uint8_t *dirty = memchr(&table->summary[number], CARD_DIRTY, end - number);
            if (!dirty)
                return;
            number = (size_t)(dirty - table->summary);
        }
        char *start = (char *)(number << CARD_SUMMARY_SHIFT);
        VECTOR_PUSH(stripes, (struct stripe){MAX(start, range.from), MIN(start + STRIPE_SIZE, range.to), range.large});
    }
}

void cards_gather_stripes(stripe_list *stripes, const struct card_table *table) {
    stripes->count = 0;
    FOR_EACH_REGION (region) {
        if (region->kind == REGION_OLD && region_used(region) > 0 && !(traits_of(region->bottom) & TRAIT_COLLECTED))
            gather(stripes, table,
                   (struct stripe){region->bottom, (char *)align_up((uintptr_t)region->top, CARD_SIZE), NULL});
    }
    FOR_EACH_LARGE_OBJECT (large) {
        if (!large->is_young && (table || object_has_slots(large_object_of(large))))
            gather(stripes, table, (struct stripe){large->start, large->start + large->size, large_object_of(large)});
    }
    /* Only now, since two large objects can share a byte. */
    for (size_t i = 0; table && i < stripes->count; i++)
        table->summary[(uintptr_t)stripes->items[i].from >> CARD_SUMMARY_SHIFT] = CARD_CLEAN;
}

/* A run of dirty cards. */
struct run {
    reference *from;
    reference *to;
    struct worker *worker;
    bool is_concurrent; /* A constant wherever the functions below are inlined. */
};

static ALWAYS_INLINE void push_slots(void *context, reference *from, reference *to) {
    const struct run *run = context;
    if (run->is_concurrent)
        slots_push_with_traits(run->worker, from, to, TRAIT_YOUNG | TRAIT_LARGE | TRAIT_CANDIDATE);
    else
        slots_push_collected(run->worker, from, to);
}

static ALWAYS_INLINE void clip_to_run(void *context, reference *from, reference *to) {
    const struct run *run = context;
    from = MAX(from, run->from);
    to = MIN(to, run->to);
    if (from < to)
        push_slots(context, from, to);
}

/* An object that is born old has its start bit, and is all zero, a moment before it has its header. */
static ALWAYS_INLINE void scan_object(struct run *run, const struct object *object, slots_action *action) {
    const struct class *class = object_class(object);
    if (!run->is_concurrent || class)
        slots_walk_all(object, class, action, run);
}

/* Only the first and the last object can reach outside the run. `known` is the region's bottom or an earlier start,
 * and the result is the same for the next run. */
static ALWAYS_INLINE size_t scan_objects_in_run(struct run *run, size_t known) {
    size_t from = word_number(run->from);
    size_t to = word_number(run->to);
    size_t before = bitmap_find_last(heap.live_starts, known, from);
    if (before < from && !bitmap_test(heap.live_starts, from))
        scan_object(run, object_at_word(before), clip_to_run);
    size_t last = bitmap_find_last(heap.live_starts, from, to);
    if (last == to)
        return before;
    for (size_t word = from; word < last; word += BITMAP_WORD_BITS) {
        uint64_t starts = heap.live_starts[word / BITMAP_WORD_BITS] & bitmap_range_mask(word, last);
        for (; starts; starts &= starts - 1)
            scan_object(run, object_at_word(word + __builtin_ctzll(starts)), push_slots);
    }
    scan_object(run, object_at_word(last), clip_to_run);
    return last;
}

static ALWAYS_INLINE size_t scan_run(const struct stripe *stripe, struct run *run, size_t known) {
    if (!stripe->large)
        return scan_objects_in_run(run, known);
    scan_object(run, stripe->large, clip_to_run);
    return known;
}

static size_t first_word_of_region(const struct stripe *stripe) {
    return word_number((char *)align_down((uintptr_t)stripe->from, heap.region_size));
}

struct dirty_run {
    uint32_t first_card;
    uint16_t card_count;
    uint16_t stripe;
};

static char *address_of_card(size_t card) {
    return (char *)(card << CARD_SHIFT);
}

/* Cleans the stripe's cards, and lists those that were dirty. The list is not empty, so a run can always look back. */
static struct dirty_run *take_dirty_runs(const struct stripe *stripe, uint16_t index, const struct card_table *table,
                                         struct dirty_run *next) {
    size_t end = (uintptr_t)stripe->to >> CARD_SHIFT;
    for (size_t first = (uintptr_t)stripe->from >> CARD_SHIFT; first < end; first += CARDS_PER_WORD) {
        uint64_t dirty;
        memcpy(&dirty, &table->cards[first], sizeof dirty);
        if (end - first < CARDS_PER_WORD)
            dirty &= ((uint64_t)1 << (end - first) * 8) - 1;
        for (; dirty; dirty &= dirty - 1) {
            size_t card = first + (size_t)__builtin_ctzll(dirty) / 8;
            struct dirty_run *last = next - 1;
            table->cards[card] = CARD_CLEAN;
            if (last->first_card + last->card_count == card && last->stripe == index &&
                last->card_count < LONGEST_RUN / CARD_SIZE)
                last->card_count++;
            else
                *next++ = (struct dirty_run){(uint32_t)card, 1, index};
        }
    }
    return next;
}

/* From a little before the run, where the object that reaches into it most often starts. */
static ALWAYS_INLINE void prefetch_run(const struct dirty_run *run) {
    const char *start = address_of_card(run->first_card);
    __builtin_prefetch(&heap.live_starts[run->first_card]);
    for (ptrdiff_t offset = -2 * CACHE_LINE_SIZE; offset < CARD_SIZE; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(start + offset);
}

/* Scattered dirty cards are each several cache misses. Listing them first lets those overlap. */
static ALWAYS_INLINE size_t scan_dirty_runs(const struct stripe *stripes, size_t stripe_count,
                                            const struct card_table *table, struct run run,
                                            void (*consume)(struct worker *worker)) {
    struct dirty_run list[1 + MOST_STRIPES_PER_PIECE * CARDS_PER_STRIPE];
    const struct dirty_run *first = list + 1;
    struct dirty_run *end = list + 1;
    list[0] = (struct dirty_run){.stripe = MOST_STRIPES_PER_PIECE};
    for (size_t i = 0; i < stripe_count; i++)
        end = take_dirty_runs(&stripes[i], (uint16_t)i, table, end);
    for (const struct dirty_run *dirty = first; dirty < MIN(first + PREFETCHED_RUNS, end); dirty++)
        prefetch_run(dirty);
    size_t known = 0;
    size_t count = 0;
    for (const struct dirty_run *dirty = first; dirty < end; dirty++) {
        if (dirty + PREFETCHED_RUNS < end)
            prefetch_run(dirty + PREFETCHED_RUNS);
        if (dirty->stripe != dirty[-1].stripe)
            known = first_word_of_region(&stripes[dirty->stripe]);
        run.from = (reference *)address_of_card(dirty->first_card);
        run.to = (reference *)address_of_card((size_t)dirty->first_card + dirty->card_count);
        known = scan_run(&stripes[dirty->stripe], &run, known);
        count += dirty->card_count;
        run.worker->credit -= (run.to - run.from) / SLOTS_PER_TASK;
        if (consume)
            consume(run.worker);
    }
    return count;
}

size_t cards_scan_piece(const stripe_list *stripes, size_t piece, const struct card_table *table, struct worker *worker,
                        void (*consume)(struct worker *worker)) {
    size_t first = piece * cards_stripes_per_piece(stripes);
    size_t count = MIN(stripes->count - first, cards_stripes_per_piece(stripes));
    return scan_dirty_runs(&stripes->items[first], count, table, (struct run){.worker = worker}, consume);
}

size_t cards_sift_stripe(const struct stripe *stripe, const struct card_table *table, struct worker *worker) {
    struct run run = {(reference *)stripe->from, (reference *)stripe->to, worker, true};
    if (table)
        return scan_dirty_runs(stripe, 1, table, run, NULL);
    scan_run(stripe, &run, first_word_of_region(stripe));
    return (size_t)(stripe->to - stripe->from) / CARD_SIZE;
}

void cards_merge_stripe(const struct stripe *stripe) {
    size_t count = (size_t)(stripe->to - stripe->from) / CARD_SIZE;
    uint8_t *restrict present = card_of(stripe->from);
    uint8_t *restrict spare = card_in(&heap.spare_card_table, stripe->from);
    for (size_t i = 0; i < count; i++)
        present[i] |= spare[i];
    memset(spare, CARD_CLEAN, count);
    *card_summary_of(stripe->from) = CARD_DIRTY;
}
