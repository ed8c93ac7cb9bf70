/* Where the heap lies, and the tables that describe its addresses.
 *
 *     base                 frontier            large_floor                end
 *     | regions, upwards -> |      (unused)      | <- large objects, downwards |
 *
 * The reservation is larger than the heap's maximum where references can reach that far, so the two ends seldom meet.
 * Tables are indexed by the shifted address itself, so null and the addresses below the heap have entries too.
 *   [heap.budget]  Regions in use and the pages of large objects together never exceed the maximum. */
#pragma once
#include "gc/bitmap.h"
#include "merapi/base/lock.h"
#include "merapi/gc/heap.h"

enum {
    WORD_SHIFT = 3, /* Bitmaps over the heap have a bit for every 8 bytes, and so a word for each card. */
    CARD_SIZE = 1 << CARD_SHIFT,
};

/* What a collector must know of an object before it touches it: a byte for each region. */
enum region_trait {
    TRAIT_YOUNG = 1 << 0,
    TRAIT_COLLECTED = 1 << 1, /* The present pause moves its objects, or frees them. */
    TRAIT_PINNED = 1 << 2,    /* Collected, but its live objects stay where they are. */
    TRAIT_LARGE = 1 << 3,     /* No region: a part of the large-object space. */
    TRAIT_CANDIDATE = 1 << 4, /* Old, and waiting for a mixed pause: references into it are remembered. */
};

struct card_table {
    uint8_t *cards;
    uint8_t *summary;
};

struct heap {
    uint8_t *traits;
    struct card_table card_table;
    struct card_table spare_card_table; /* Empty unless the collector is concurrent. */
    /* [starts.old]  A bit for each object in an old region that is not known to be dead; no bit in other regions. */
    uint64_t *live_starts;
    uint64_t *marks;        /* What concurrent marking has reached: the next live_starts. */
    _Atomic uint32_t *pins; /* For each region's worth of addresses, how many objects that start there are pinned. */
    uint32_t region_shift;
    size_t region_size;
    size_t maximum;
    char *base;
    char *end;

    struct lock lock; /* Guards what follows, the regions and the large-object space. A pause needs no lock. */
    char *frontier;
    char *large_floor;
    size_t occupied; /* In regions that are in use, and in large objects. */
    bool is_crowded; /* An allocation was within the budget, but found no addresses. */
};
extern struct heap heap;

/* Reserves the heap and its tables, and sets the reference shift. Ends the process if that cannot be done. */
void geometry_initialize(size_t maximum);
/* Makes [from, to) usable. It must touch one end of the reservation, or what was made usable before. */
bool geometry_commit(char *from, char *to, bool is_from_base);

static inline size_t region_number(const void *address) {
    return (uintptr_t)address >> heap.region_shift;
}

static inline uint8_t traits_of(const void *address) {
    return heap.traits[region_number(address)];
}

static inline bool is_pinned(const void *address) {
    return atomic_load_explicit(&heap.pins[region_number(address)], memory_order_relaxed) > 0;
}

static inline size_t word_number(const void *address) {
    return (uintptr_t)address >> WORD_SHIFT;
}

static inline struct object *object_at_word(size_t word) {
    return (struct object *)(word << WORD_SHIFT);
}

/* Where regions end at the most. Tables that leave out large objects stop here. */
static inline char *regions_limit(void) {
    return heap.base + heap.maximum;
}

static inline size_t heap_room(void) {
    return heap.maximum - heap.occupied;
}
