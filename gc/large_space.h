/* Large objects: each has whole pages of its own, and moves only if the heap runs out of addresses. One is born
 * young, so that a young pause can free it, and is promoted where it lies. The caller holds the heap's lock, or has
 * stopped the world. */
#pragma once
#include "gc/geometry.h"
#include "merapi/base/vector.h"

struct large_object {
    char *start;
    char *destination; /* In a full collection. */
    size_t size;       /* Whole pages. */
    uint8_t age;
    bool is_young;
    bool is_promoting; /* The present young pause makes it old, if it lives. */
    _Atomic bool is_marked;
};

/* By falling address. They are at most four for each region that the heap could hold, so walking them is cheap. */
extern struct large_space {
    VECTOR(struct large_object) objects;
    size_t young_bytes;
    size_t old_bytes;
    size_t newborn_bytes; /* Allocated since the last pause, and counted as Eden's. */
    size_t cycle_bytes;   /* All that was allocated since the last pause. */
} large_space;

#define FOR_EACH_LARGE_OBJECT(large)                             \
    for (struct large_object *large = large_space.objects.items; \
         large && large < large_space.objects.items + large_space.objects.count; large++)

static inline bool size_is_large(size_t size) {
    return size > heap.region_size / 4;
}

static inline struct object *large_object_of(const struct large_object *large) {
    return (struct object *)large->start;
}

/* True for the one caller that marked it. */
static inline bool large_object_claim(struct large_object *large) {
    return !large->is_marked && !atomic_exchange(&large->is_marked, true);
}

struct large_allocation {
    char *start;       /* NULL if there was no room. */
    size_t dirty_size; /* The caller zeroes this much, without the lock; the rest is zero already. */
};

void large_space_initialize(void);
struct large_allocation large_space_allocate(size_t size, bool is_young);
/* The last object that starts at or before the address; NULL if there is none. Valid until the next allocation. */
struct large_object *large_space_find(const void *address);

void large_space_begin_young_pause(bool promotes_all);
void large_space_end_young_pause(void); /* Frees the young objects that are not marked. */

/* Concurrent marking keeps its marks in heap.marks, so that it need not look objects up. */
void large_space_end_marking(void); /* Frees those that were not reached. */

void large_space_plan(bool may_move); /* Frees all that are not marked, and gives the rest a destination. */
void large_space_move(void);
void large_space_end_full_pause(void); /* Until this call, objects are found by their old addresses. */

size_t large_space_spare(void); /* Free pages that still have their memory. */
void large_space_trim(size_t spare_to_keep);
